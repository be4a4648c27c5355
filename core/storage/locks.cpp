#include "core/storage/locks.hpp"

#include <algorithm>

#include <fcntl.h>
#include <unistd.h>

#include "core/base/diagnostic.hpp"

namespace rql::storage {
namespace {

/// The kernel keeps a file's locks in a list, so a run with more names than this locks the whole directory.
constexpr std::size_t most_single_locks = 1024;
constexpr int lock_attempts = 4;

struct Bytes {
  off_t start = 0;
  /// Zero reaches to the end.
  off_t length = 0;
};

/// FNV-1a. Every release must lock the same byte for a name, which std::hash does not promise.
Bytes byte_of(const std::string& name) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : name) hash = (hash ^ letter) * 0x100000001b3;
  return {static_cast<off_t>(hash >> 2), 1};
}

/// Gives the type that the kernel left in the request.
short request(const File& directory, int command, short type, Bytes bytes) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = bytes.start;
  lock.l_len = bytes.length;
  if (::fcntl(directory.handle(), command, &lock) != 0) throw io_error("lock", directory.name());
  return lock.l_type;
}

} // namespace

bool is_locked_by_another(const File& directory, const std::string& name) {
  return request(directory, F_OFD_GETLK, F_WRLCK, byte_of(name)) != F_UNLCK;
}

void unlock_names(const File& directory) noexcept {
  struct flock everything{};
  everything.l_type = F_UNLCK;
  ::fcntl(directory.handle(), F_OFD_SETLK, &everything);
}

// A directory cannot be opened for writing, and so takes only shared locks. Each run therefore locks first and looks
// for other holders second. Two that start together both step back, and then try again at different times.
std::optional<std::string> lock_names(const File& directory, const std::vector<std::string>& names) {
  const auto contested = [&](const std::string& name) { return is_locked_by_another(directory, name); };
  for (int attempt = 1;; ++attempt) {
    if (names.size() > most_single_locks) {
      request(directory, F_OFD_SETLK, F_RDLCK, {});
    } else {
      for (const std::string& name : names) request(directory, F_OFD_SETLK, F_RDLCK, byte_of(name));
    }
    const auto taken = std::find_if(names.begin(), names.end(), contested);
    if (taken == names.end()) return std::nullopt;
    unlock_names(directory);
    if (attempt == lock_attempts) return *taken;
    ::usleep(500 * attempt * (1 + ::getpid() % 7));
  }
}

} // namespace rql::storage
