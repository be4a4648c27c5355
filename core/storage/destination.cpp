#include "core/storage/destination.hpp"

#include <fcntl.h>

#include "core/storage/flusher.hpp"

namespace rql::storage {

File Destination::open(const std::string& name) const { return {path(name), O_RDWR, joined(directory, name + suffix)}; }

File Destination::create(const std::string& name) const {
  const std::string shown = joined(directory, name + suffix);
  const std::optional<FileStatus> replaced = status_of(shown);
  File file = File::attempt(path(name), O_RDWR | O_CREAT | O_EXCL, shown);
  if (!file) {
    remove_file(path(name));
    file = File(path(name), O_RDWR | O_CREAT | O_EXCL, shown);
  }
  if (replaced || access) file.allow(replaced ? replaced->access : *access);
  if (flusher) flusher->note(workplace);
  return file;
}

void Destination::create(const std::string& name, std::string_view text) const {
  File file = create(name);
  file.write_at(0, text);
  file.close();
}

void Destination::wrote(const std::string& name) const {
  if (flusher) flusher->note(path(name));
}

} // namespace rql::storage
