// Where a writer's files go for now, and what the user will know them as.
#pragma once

#include <string>

#include <fcntl.h>

#include "core/storage/file.hpp"

namespace rql::storage {

struct Destination {
  /// Where the files will be in the end.
  std::string directory;
  /// Where they are written: the same, or a staging directory.
  std::string workplace;
  /// Ends every name, when a staged file will be published as an archive.
  std::string suffix = {};

  std::string path(const std::string& name) const { return joined(workplace, name + suffix); }

  File open(const std::string& name) const { return {path(name), O_RDWR, joined(directory, name + suffix)}; }
  File create(const std::string& name) const {
    return {path(name), O_WRONLY | O_CREAT | O_EXCL, joined(directory, name + suffix)};
  }
};

} // namespace rql::storage
