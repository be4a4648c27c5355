// Nearly all of this runs in signal handlers, perhaps with the heap in ruins, so it allocates nothing and takes no
// lock.
#include "apps/common/plugin_watch.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <initializer_list>
#include <memory>

#include <unistd.h>

#include "apps/common/console.hpp"
#include "core/base/utf8.hpp"
#include "core/host/plugin_call.hpp"
#include "core/present/printable.hpp"

namespace rql::cli {
namespace {

using host::PluginCall;

/// One call handles one batch, which takes milliseconds.
constexpr unsigned patience_seconds = 2;
constexpr std::size_t handler_stack_bytes = 1 << 16;

/// A thread's place among those that a handler can look at. Each has a cache line to itself.
struct alignas(64) ThreadEntry {
  host::ThreadActivity activity;
  std::atomic<bool> is_taken = false;
  std::atomic<std::uint64_t> calls_at_last_look = 0;
};

std::array<ThreadEntry, 2048> thread_entries;
thread_local ThreadEntry* own_entry = nullptr;

void on_early_exit();

/// Holds an entry while its thread lives, and gives the thread a second stack, on which to report that it overflowed
/// the first.
///
/// It also catches a plugin that calls exit(), which destroys the calling thread's objects before any static one. A
/// handler given to atexit() would come too late: the statics made after it would be gone while other threads still use
/// them, and a second thread that exits would find the handler taken and end the process with the plugin's code.
class ThreadRegistration {
public:
  ThreadRegistration() {
    const auto free =
        std::ranges::find_if(thread_entries, [](ThreadEntry& entry) { return !entry.is_taken.exchange(true); });
    own_entry = free != thread_entries.end() ? &*free : &thread_entries.back();
    // Each such handler runs only once, so every thread brings its own.
    std::at_quick_exit(on_early_exit);
    stack_t stack{};
    // A sanitizer brings its own.
    if (::sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
    handler_stack_ = std::make_unique_for_overwrite<char[]>(handler_stack_bytes);
    stack = {handler_stack_.get(), 0, handler_stack_bytes};
    ::sigaltstack(&stack, nullptr);
  }

  ~ThreadRegistration() {
    on_early_exit();
    const stack_t none{nullptr, SS_DISABLE, 0};
    if (handler_stack_) ::sigaltstack(&none, nullptr);
    own_entry->is_taken = false;
  }

private:
  std::unique_ptr<char[]> handler_stack_;
};

host::ThreadActivity& activity_of_this_thread() {
  if (own_entry == nullptr) {
    thread_local const ThreadRegistration registration;
  }
  return own_entry->activity;
}

const PluginCall* own_call() { return own_entry != nullptr ? own_entry->activity.call.load() : nullptr; }

std::string circumstances;

/// One error, in the form that report() would give it.
class FatalMessage {
public:
  FatalMessage(const PluginCall& call, std::string_view deed, std::string_view help) {
    // Several threads may fail at once. The first speaks, and ends the process.
    static std::atomic<pid_t> speaker = 0;
    if (pid_t first = 0; !speaker.compare_exchange_strong(first, ::gettid()))
      while (first != ::gettid()) ::pause();

    put(is_json_ ? R"({"severity":"error","message":")" : "error: ");
    if (call.name.empty()) {
      put_text({call.kind, " '", call.library, "' ", deed});
    } else {
      put_text({call.kind, " '", call.name, "' (", call.library, ") ", deed});
    }
    put(is_json_ ? R"(","help":[")" : "\n      = help: ");
    put_text({help});
    if (!circumstances.empty()) put(is_json_ ? R"(",")" : "\n      = help: ");
    put_text({circumstances});
    put(is_json_ ? "\"]}\n" : "\n");
    flush();
  }

private:
  void put(std::string_view bytes) {
    for (const char byte : bytes) {
      if (size_ == buffer_.size()) flush();
      buffer_[size_++] = byte;
    }
  }

  void put_text(std::initializer_list<std::string_view> pieces) {
    for (const std::string_view piece : pieces)
      for (const bool is_utf8 = rql::is_utf8(piece); const char& byte : piece) {
        if (is_json_ && (byte == '"' || byte == '\\' || byte == '\n')) put("\\");
        const bool is_plain = (byte & 0x80) != 0 ? is_utf8 : byte >= ' ';
        put(is_plain ? std::string_view(&byte, 1) : byte != '\n' ? "?" : is_json_ ? "n" : "\n");
      }
  }

  void flush() {
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, buffer_.data(), size_);
    size_ = 0;
  }

  bool is_json_ = diagnostics_are_json();
  std::array<char, 1024> buffer_{};
  std::size_t size_ = 0;
};

std::array<struct sigaction, NSIG> earlier_actions;

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  ::sigaction(signal, &action, &earlier_actions[signal]);
}

/// Lets a signal take the course that it had before it was handled here.
void pass_on(int signal) {
  ::sigaction(signal, &earlier_actions[signal], nullptr);
  std::raise(signal);
}

void on_crash(int signal) {
  const std::string_view cause = signal == SIGABRT  ? "it aborted, as a failed assertion or an uncaught exception does"
                                 : signal == SIGFPE ? "it divided a whole number by zero, or overflowed in dividing"
                                 : signal == SIGILL || signal == SIGTRAP
                                     ? "it reached a trap or an instruction that this processor lacks"
                                     : "it used a bad address, or overflowed its stack";
  if (const PluginCall* const call = own_call()) FatalMessage(*call, "crashed", cause);
  pass_on(signal);
}

void on_early_exit() {
  const PluginCall* const call = own_call();
  if (call == nullptr) return;
  FatalMessage(*call, "ended the process", "a plugin must not call exit(); to fail, it throws or reports an error");
  ::_exit(1);
}

/// Outside a run, which has a handler of its own, nothing needs tidying up.
void on_interruption(int signal) {
  if (const PluginCall* const call = own_call())
    FatalMessage(*call, "was running when the command was interrupted",
                 "if that was long, it may be in an endless loop");
  pass_on(signal);
}

std::atomic<int> ignored_signal = 0;

/// Finds a thread that is in the same call as at the last look, and notes where the others are.
const PluginCall* stuck_call() {
  const PluginCall* stuck = nullptr;
  for (ThreadEntry& entry : thread_entries) {
    if (!entry.is_taken) continue;
    const std::uint64_t calls = entry.activity.calls;
    if (entry.calls_at_last_look.exchange(calls) == calls && stuck == nullptr) stuck = entry.activity.call;
  }
  return stuck;
}

void on_alarm(int /*signal*/) {
  if (const PluginCall* const call = stuck_call()) {
    FatalMessage(*call, "did not return when the run was interrupted", "it may be in an endless loop");
    std::signal(ignored_signal, SIG_DFL);
    std::raise(ignored_signal);
    ::_exit(128 + ignored_signal);
  }
  ::alarm(patience_seconds);
}

} // namespace

void watch_plugins() {
  host::record_plugin_calls(activity_of_this_thread);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) handle(signal, on_crash);
  for (const int signal : {SIGINT, SIGTERM}) {
    handle(signal, on_interruption);
    if (earlier_actions[signal].sa_handler == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // A signal handler must not be the first to ask, since that makes the setting.
  diagnostics_are_json();
}

void insist_on_stopping(int signal) {
  if (ignored_signal.exchange(signal) != 0) return;
  stuck_call();
  handle(SIGALRM, on_alarm);
  ::alarm(patience_seconds);
}

void set_crash_circumstances(std::string text) { circumstances = std::move(text); }

} // namespace rql::cli
