// A plugin is native code, so it can crash, end the process or never return. The core marks each call into one, and a
// front end that handles signals can then say whose fault it was.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace rql::host {

class PluginCall;

/// What one thread is doing. Only that thread writes it.
struct ThreadActivity {
  /// Null while it is in no plugin.
  std::atomic<const PluginCall*> call = nullptr;
  /// Rises with each call, so that one long call can be told from many short ones.
  std::atomic<std::uint64_t> calls = 0;
};

/// Has calls recorded from now on, in what the function gives for the calling thread. Until then they are not.
void record_plugin_calls(ThreadActivity& (*of_this_thread)());

/// Make one for as long as a plugin's code runs. The texts must outlive it.
class PluginCall {
public:
  /// `kind` is "pass", "function", "reader" or "writer"; or "plugin", with no name, while a library is loading.
  PluginCall(std::string_view kind, std::string_view name, std::string_view library);
  PluginCall(const PluginCall&) = delete;
  PluginCall& operator=(const PluginCall&) = delete;
  ~PluginCall();

  const std::string_view kind;
  const std::string_view name;
  const std::string_view library;

private:
  ThreadActivity* activity_ = nullptr;
  /// A pass that folds a constant calls a function.
  const PluginCall* outer_ = nullptr;
};

} // namespace rql::host
