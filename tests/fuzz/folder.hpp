// Files for the fuzz targets whose parsers take paths.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

namespace rql::fuzz {

/// A folder of this process's own.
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

  const std::string& path() const { return path_; }

private:
  std::string path_;
};

/// One input may hold several files, with a line "----" between them. Takes the first off.
inline std::string_view take_file(std::string_view& input) {
  constexpr std::string_view divider = "\n----\n";
  const std::string_view file = input.substr(0, input.find(divider));
  input.remove_prefix(std::min(input.size(), file.size() + divider.size()));
  return file;
}

} // namespace rql::fuzz
