// The libraries of a deployment: loading them as their entries demand, and what is known of each afterwards.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "core/host/library.hpp"
#include "core/pipeline/manifest.hpp"

namespace rql::pipeline {

/// A reader or writer may be loaded late and by any thread, so this is safe to share. Errors are
/// Error(Fault::configuration).
class Libraries {
public:
  /// Checks that the file is there and has the digest that the entry pins, without running any of its code.
  void admit(const LibraryEntry& entry);

  /// Admits the library and loads it.
  host::Library load(const LibraryEntry& entry);

  bool is_bundled(const std::string& path) const;

  /// The release for a bundled library. Empty if another states none, or is not loaded yet.
  std::string version_of(const std::string& path) const;

  /// Whether this plugin must leave its name to another's. `kind` is "pass", "function", "source" or "writer", and
  /// the last two are asked about each of their extensions.
  bool yields(const std::string& path, std::string_view kind, std::string_view name) const;

private:
  struct Facts {
    bool is_bundled = false;
    std::string version = {};
  };

  Facts facts_of(const std::string& path) const;

  std::string reserved_names_ = read_reserved_names();
  mutable std::mutex mutex_;
  std::map<std::string, Facts> facts_;

  static std::string read_reserved_names();
};

/// A file's SHA-256 in lower-case hexadecimal; empty if it cannot be read.
std::string sha256_of(const std::string& path);

} // namespace rql::pipeline
