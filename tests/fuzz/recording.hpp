// What the fuzz targets of source readers share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/host/recording.hpp"
#include "core/pipeline/deployment.hpp"

namespace rql::fuzz {

/// A folder of this process's own, as readers take paths.
class Folder {
public:
  Folder() : path_(std::filesystem::temp_directory_path() / "rql-fuzz-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) std::abort();
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  /// Gives the file's path.
  std::string write(const std::string& name, std::string_view content) const {
    std::string path = path_ + "/" + name;
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << content;
    return path;
  }

private:
  std::string path_;
};

inline const host::Reader& reader_of(const std::string& path) {
  static const pipeline::Deployment deployment;
  return *deployment.readers().find(path);
}

/// Reads the start of a file, then goes back and reads again. Aborts if the second reading differs.
inline void read_twice(const host::Declaration& declaration) {
  host::Recording recording(reader_of(declaration.path), declaration, {.on_bad_value = [](const Diagnostic&) {}});
  const std::size_t bytes = value::record_bytes(declaration.schema);
  const value::Records all = recording.read(65536 / bytes + 2);
  if (all.count < 2) return;
  const std::vector<std::byte> expected(all.bytes + bytes, all.bytes + all.count * bytes);
  recording.seek(1);
  const value::Records again = recording.read(all.count - 1);
  if (expected != std::vector(again.bytes, again.bytes + again.count * bytes)) std::abort();
}

} // namespace rql::fuzz
