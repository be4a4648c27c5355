#include "apps/server/ipc/private_directory.hpp"

#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::ipc {

PrivateDirectory::PrivateDirectory(Need need)
    : path_(storage::joined(storage::temporary_directory(), fmt::format("rql-{}", ::geteuid()))) {
  if (need == Need::create && ::mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw io_error("create", path_);
  handle_ = storage::File::attempt(path_, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (!handle_ && errno == ENOENT && need == Need::if_present) return;
  struct stat status{};
  if (!handle_ || ::fstat(handle_.handle(), &status) != 0) throw io_error("open", path_);
  if (status.st_uid != ::geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    throw Error(Fault::io, fmt::format("'{}' is for this user's sockets, but another user could enter it", path_), {},
                {"remove it, or set TMPDIR to a directory of your own"});
}

sockaddr_un PrivateDirectory::address(const std::string& name) const {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::string whole = path(name);
  // An address has room for only 107 bytes, but the open directory has a short name too.
  if (whole.size() >= sizeof address.sun_path) whole = fmt::format("/proc/self/fd/{}/{}", handle_.handle(), name);
  whole.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

} // namespace rql::ipc
