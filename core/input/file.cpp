#include "core/input/file.hpp"

#include <cerrno>

#include <fcntl.h>
#include <linux/major.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/base/diagnostic.hpp"

namespace rql::input {
namespace {

bool is_live_mode(mode_t mode) { return S_ISFIFO(mode) || S_ISCHR(mode) || S_ISSOCK(mode); }

} // namespace

bool is_live(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && is_live_mode(status.st_mode);
}

bool is_memory_device(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISCHR(status.st_mode) && major(status.st_rdev) == MEM_MAJOR;
}

// Standard input cannot always be opened again: it may be a socket, or another user's pipe.
File::File(const std::string& path) : is_shared_(is_standard_input(path) && input::is_live(path)) {
  file_ = {is_shared_ ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                      : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY),
           path};
  struct stat status{};
  const bool is_open = file_ && ::fstat(descriptor(), &status) == 0;
  if (S_ISDIR(status.st_mode)) errno = EISDIR;
  if (!is_open || S_ISDIR(status.st_mode)) throw io_error("open the source", path);
  is_live_ = is_live_mode(status.st_mode);
  is_terminal_ = is_live_ && ::isatty(descriptor()) != 0;
  if (!is_live_) size_ = S_ISBLK(status.st_mode) ? ::lseek(descriptor(), 0, SEEK_END) : status.st_size;
}

void File::read_at(std::int64_t offset, std::span<std::byte> buffer) const {
  if (file_.read_at(offset, buffer.data(), buffer.size()) < buffer.size())
    throw Error(Fault::io, "the file became shorter while it was being read", {path()});
}

std::optional<std::size_t> File::read_ready(std::span<std::byte> buffer) const {
  if (pollfd request{descriptor(), POLLIN, 0}; is_shared_ && ::poll(&request, 1, 0) <= 0) return std::nullopt;
  const ssize_t size = ::read(descriptor(), buffer.data(), buffer.size());
  if (size >= 0) return size;
  // This is how a terminal may tell that the other side has hung up.
  if (errno == EIO && is_terminal_) return 0;
  if (errno == EAGAIN || errno == EINTR) return std::nullopt;
  throw io_error("read", path());
}

} // namespace rql::input
