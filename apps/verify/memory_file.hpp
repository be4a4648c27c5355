// A file that has a path but lies in no folder, so that nothing is left behind even by a crash.
#pragma once

#include <string>
#include <string_view>

namespace rql::check {

class MemoryFile {
public:
  /// Throws Error(Fault::io).
  explicit MemoryFile(std::string_view content);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  /// Good only within this process.
  std::string path() const;

private:
  int descriptor_;
};

} // namespace rql::check
