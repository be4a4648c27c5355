// Loading a plugin's shared library or its Python, and checking what it says about itself.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <rql/abi/plugin.h>

#include "core/base/diagnostic.hpp"

namespace rql::host {

/// What a library offers. It is never unloaded, so the descriptors stay valid for good. Those of a Python object last
/// as long as the object, which its plans keep, and its name is never given to another.
struct Library {
  std::string path;
  std::vector<const RqlPass*> passes = {};
  std::span<const RqlFunction* const> functions = {};
  std::vector<const RqlSource*> sources = {};
  std::vector<const RqlWriter*> writers = {};
  /// Whether its passes may run in several threads at once. Before table version 3 they were promised that none would.
  bool is_reentrant = true;
  /// Empty if it states none.
  std::string version = {};
  /// Of a plugin in Python, the SHA-256 of the code that was run.
  std::string digest = {};
};

/// Throws Error(Fault::configuration), naming the file, unless it is a plugin that this host can run. `mention` is
/// where the user asked for it. The path is never searched for: a relative one starts at the working directory.
Library load_library(const std::string& path, const Place& mention = {});

/// Held by whoever loads a library or looks at what has been loaded. A fork waits for it, so no child finds it taken.
std::recursive_mutex& loading_mutex();

/// The first of load_library's checks alone, for a library that is loaded later if at all.
void require_library_file(const std::string& path, const Place& mention = {});

} // namespace rql::host
