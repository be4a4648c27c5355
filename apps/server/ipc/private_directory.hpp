// The directory of a user's sockets, $TMPDIR/rql-UID, which nobody else can enter.
#pragma once

#include <string>

#include <sys/un.h>

#include "core/storage/file.hpp"

namespace rql::ipc {

class PrivateDirectory {
public:
  enum class Need { if_present, create };

  /// Throws an Error if something else has its name, or if others could get in.
  explicit PrivateDirectory(Need need);

  explicit operator bool() const { return static_cast<bool>(handle_); }
  const storage::File& handle() const { return handle_; }
  std::string path(const std::string& name = {}) const { return storage::joined(path_, name); }

  /// The address of a socket in here. It is good for as long as this object lasts.
  sockaddr_un address(const std::string& name) const;

private:
  std::string path_;
  storage::File handle_;
};

} // namespace rql::ipc
