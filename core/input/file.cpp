#include "core/input/file.hpp"

#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/diagnostic.hpp"

namespace rql::input {

File::File(std::string path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)) {
  struct stat status{};
  if (descriptor_ < 0 || ::fstat(descriptor_, &status) != 0) throw io_error("open the source", path_);
  if (S_ISDIR(status.st_mode)) {
    ::close(descriptor_);
    errno = EISDIR;
    throw io_error("open the source", path_);
  }
  is_live_ = S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode);
  if (!is_live_) size_ = S_ISBLK(status.st_mode) ? ::lseek(descriptor_, 0, SEEK_END) : status.st_size;
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)), is_live_(other.is_live_),
      size_(other.size_) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::read_at(std::int64_t offset, std::span<std::byte> buffer) const {
  while (!buffer.empty()) {
    const ssize_t size = ::pread(descriptor_, buffer.data(), buffer.size(), offset);
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) throw io_error("read", path_);
    if (size == 0) throw Error(Fault::io, "the file became shorter while it was being read", {path_});
    offset += size;
    buffer = buffer.subspan(size);
  }
}

std::optional<std::size_t> File::read_ready(std::span<std::byte> buffer) const {
  const ssize_t size = ::read(descriptor_, buffer.data(), buffer.size());
  if (size >= 0) return size;
  if (errno == EAGAIN || errno == EINTR) return std::nullopt;
  throw io_error("read", path_);
}

} // namespace rql::input
