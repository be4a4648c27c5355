// The libraries of a deployment: loading them as their entries demand, and what is known of each afterwards.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/host/library.hpp"
#include "core/pipeline/manifest.hpp"

namespace rql::pipeline {

/// A library may be loaded late and by any thread, so this is safe to share. Errors are Error(Fault::configuration).
class Libraries {
public:
  /// Checks that the file is there and has the digest that the entry pins, without running any of its code. A
  /// user's plugin in Python is then loaded, since later on the caller may hold a lock.
  void admit(const LibraryEntry& entry);

  /// Admits the library and loads it, once.
  const host::Library& load(const LibraryEntry& entry);

  bool is_bundled(const std::string& path) const;

  /// The release for a bundled library. Empty if another states none, or is not loaded yet.
  std::string version_of(const std::string& path) const;

  /// The SHA-256 of the code that was loaded, whatever has become of its file; before that, of the file.
  std::string digest_of(const std::string& path) const;

  /// Whether each library that is pinned or not bundled is still the file that was admitted.
  bool are_unchanged() const;

private:
  struct Facts {
    /// Where it was when it was admitted, since the process may change its directory.
    std::string absolute;
    bool is_bundled = false;
    /// What the file system says of it, if a change would matter.
    std::string stamp = {};
    std::optional<host::Library> library = {};
    std::string digest = {};
  };

  void check(const LibraryEntry& entry);

  std::map<std::string, Facts> facts_;
};

/// A file's SHA-256 in lower-case hexadecimal; empty if it cannot be read.
std::string sha256_of(const std::string& path);

} // namespace rql::pipeline
