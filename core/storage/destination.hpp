// Where a writer's files go for now, and what the user will know them as.
#pragma once

#include <optional>
#include <string>

#include "core/storage/file.hpp"

namespace rql::storage {

class Flusher;

struct Destination {
  /// Where the files will be in the end.
  std::string directory;
  /// Where they are written: the same, or a staging directory.
  std::string workplace;
  /// Ends every name, when a staged file will be published as an archive.
  std::string suffix = {};
  /// For a file that replaces none: that of the stream's earlier data.
  std::optional<Access> access = {};
  /// Present in a live run.
  Flusher* flusher = nullptr;
  /// Whether the end of a staged run will wait until the files are on the disk.
  bool is_durable = false;

  std::string path(const std::string& name) const { return joined(workplace, name + suffix); }

  File open(const std::string& name) const;
  /// An empty file, open to the same users as the one that it replaces.
  File create(const std::string& name) const;
  /// The same for a small one that is written at once.
  void create(const std::string& name, std::string_view text) const;
  /// Call after writing to a file.
  void wrote(const std::string& name) const;
};

} // namespace rql::storage
