// Plugins in Python fill in the same tables as any other. Only a process that runs Python can ask them for those, so
// the front end lends the host what it cannot do itself.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <rql/abi/plugin.h>

namespace rql::host {

/// python/rql/_loading.py has the same layout. Each function ends its `text` with a zero, within `room` bytes.
struct Python {
  /// Sets `plugin`, and writes the SHA-256 of its code. Or else writes why it cannot, and then lines of advice.
  void (*load)(const char* path, const RqlPlugin** plugin, char* text, std::size_t room) = nullptr;
  /// Writes the folder of the installed package that offers a bundle of this name, if one does.
  void (*find_bundle)(const char* name, char* text, std::size_t room) = nullptr;
  /// Writes the digest that `load` would, and runs none of the code. It covers the file's own modules too.
  void (*digest)(const char* path, char* text, std::size_t room) = nullptr;
  /// Whether the interpreter is shutting down. Unlike the others, this needs no lock.
  int (*is_finalizing)() = nullptr;
};

/// Call it once, before any other thread uses the core. Its functions wait for the interpreter's lock, whose holder may
/// be waiting for a lock of ours, so they are never called with one held.
void set_python(Python python);

/// An object that was handed over in memory has a name such as "<site.decibels>" in place of a path.
inline bool is_python_object(std::string_view path) { return path.starts_with('<') && path.ends_with('>'); }
inline bool is_in_python(std::string_view path) { return path.ends_with(".py") || is_python_object(path); }

struct LoadedByPython {
  const RqlPlugin* plugin = nullptr;
  /// As Python::load wrote it.
  std::string text = {};
};

LoadedByPython load_in_python(const std::string& path);

/// None if this process runs no Python, and empty if the code cannot be read.
std::optional<std::string> digest_in_python(const std::string& path);

/// An interpreter that shuts down ends any other thread that asks for its lock, by an unwinding that aborts the process
/// at the first `catch (...)`. A plugin that was stuck in a long call can meet that when it wakes. So every call of a
/// plugin ends with this, which then makes the thread wait for the end of the process instead.
void wait_if_python_is_ending(std::string_view library);

/// Empty if there is no such package, or no Python.
std::string python_bundle_folder(const std::string& name);

} // namespace rql::host
