#include "core/storage/file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <ratio>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::storage {
namespace {

FileStatus summary_of(const struct stat& status) {
  return {.id = {status.st_dev, status.st_ino},
          .size = status.st_size,
          .regular = S_ISREG(status.st_mode),
          .directory = S_ISDIR(status.st_mode),
          .linked = status.st_nlink > 0,
          .access = {status.st_mode & ACCESSPERMS, status.st_gid},
          .modified =
              std::clamp<std::int64_t>(status.st_mtim.tv_sec, 0, UINT32_MAX) * std::nano::den + status.st_mtim.tv_nsec};
}

const char* system_path(const std::string& path) { return path.empty() ? "." : path.c_str(); }

} // namespace

File::File(const std::string& path, int flags, const std::string& shown) : File(attempt(path, flags, shown)) {
  if (handle_ < 0) throw io_error((flags & O_CREAT) != 0 ? "create" : "open", name_);
}

File File::attempt(const std::string& path, int flags, const std::string& shown) {
  return {::open(system_path(path), flags | O_CLOEXEC | O_NONBLOCK, 0666),
          shown.empty() ? system_path(path) : std::string_view(shown)};
}

File File::to_read(const std::string& path) {
  if (const auto status = status_of(path); status && !status->regular)
    throw Error(Fault::io, fmt::format("cannot read '{}': it is not a regular file", path));
  return {path, O_RDONLY};
}

File& File::operator=(File&& other) noexcept {
  std::swap(handle_, other.handle_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (handle_ >= 0) ::close(handle_);
}

void File::close() {
  if (handle_ >= 0 && ::close(std::exchange(handle_, -1)) != 0 && errno != EINTR) throw io_error("write", name_);
}

FileStatus File::status() const {
  struct stat status{};
  if (::fstat(handle_, &status) != 0) throw io_error("examine", name_);
  return summary_of(status);
}

void File::write_at(std::int64_t offset, const void* bytes, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t written = ::pwrite(handle_, static_cast<const char*>(bytes) + done, size - done, offset + done);
    if (written < 0 && errno != EINTR) throw io_error("write", name_);
    done += std::max<ssize_t>(written, 0);
  }
}

std::size_t File::read_at(std::int64_t offset, void* bytes, std::size_t size) const {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = ::pread(handle_, static_cast<char*>(bytes) + done, size - done, offset + done);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw io_error("read", name_);
    done += std::max<ssize_t>(got, 0);
  }
  return done;
}

std::string File::read_all(std::int64_t most_bytes) const {
  const std::int64_t size = status().size;
  if (size > most_bytes)
    throw Error(Fault::io, fmt::format("'{}' has {} bytes; the limit for such a file is {}", name_, size, most_bytes));
  std::string text(size, '\0');
  text.resize(read_at(0, text.data(), text.size()));
  return text;
}

void File::resize(std::int64_t size) const {
  if (::ftruncate(handle_, size) != 0) throw io_error("write", name_);
}

void File::reserve(std::int64_t offset, std::int64_t size) const {
  ::fallocate(handle_, FALLOC_FL_KEEP_SIZE, offset, size);
}

void File::start_flush() const { ::sync_file_range(handle_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::allow(Access access) const {
  // What one group was allowed must not pass to another.
  if (::fchown(handle_, static_cast<uid_t>(-1), access.group) != 0)
    access.mode &= ~S_IRWXG | (access.mode & S_IRWXO) << 3;
  ::fchmod(handle_, access.mode | S_IRUSR | S_IWUSR);
}

std::string joined(std::string_view directory, std::string_view name) {
  if (directory.empty() || name.starts_with('/')) return std::string(name);
  if (name.empty()) return std::string(directory);
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

std::pair<std::string, std::string> split_path(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {"", std::string(path)};
  return {std::string(path.substr(0, std::max<std::size_t>(slash, 1))), std::string(path.substr(slash + 1))};
}

std::string temporary_directory() {
  const char* const named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status{};
  if (::stat(system_path(path), &status) != 0) return std::nullopt;
  return summary_of(status);
}

std::vector<std::string> names_in(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(::opendir(system_path(directory)), ::closedir);
  if (!entries && errno == ENOENT) return {};
  if (!entries) throw io_error("list", system_path(directory));
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(entries.get()))
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
  std::sort(names.begin(), names.end());
  return names;
}

void flush_to_disk(const std::string& path) {
  const File file = File::attempt(path, O_RDONLY);
  // EINVAL comes from a file system that has no such thing.
  if (file ? ::fdatasync(file.handle()) != 0 && errno != EINVAL : errno != ENOENT) throw io_error("write", file.name());
}

void flush_file_system(const std::string& path) {
  const File file(path, O_RDONLY);
  if (::syncfs(file.handle()) != 0) throw io_error("write", file.name());
}

void remove_file(const std::string& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw io_error("remove", path);
}

void rename_file(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw io_error("create", to);
}

} // namespace rql::storage
