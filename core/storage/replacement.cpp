#include "core/storage/replacement.hpp"

#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::storage {
namespace {

std::string without_links(const std::string& path) {
  std::error_code failure;
  const std::string resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, failure), failure);
  return failure ? path : resolved;
}

} // namespace

Replacement::Replacement(const std::string& destination) : destination_(without_links(destination)) {
  const std::optional<FileStatus> earlier = status_of(destination_);
  if (earlier && !earlier->regular)
    throw Error(Fault::io, fmt::format("cannot write '{}': it is not a regular file", destination));
  if (earlier && ::access(destination_.c_str(), W_OK) != 0) throw io_error("write", destination);

  // The name is always the same, so that a draft which a killed run left behind is used again.
  constexpr std::size_t longest_name = 240;
  const auto [directory, name] = split_path(destination_);
  draft_path_ = joined(directory, fmt::format(".{}.partial", name.substr(0, longest_name)));
  File draft(draft_path_, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, destination);
  const bool is_locked = ::flock(draft.handle(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  if (const auto named = status_of(draft_path_); !is_locked || !named || named->id != draft.status().id)
    throw Error(Fault::io, fmt::format("cannot write '{}': another run is writing it", destination));
  draft.resize(0);
  if (earlier) draft.allow(earlier->access);
  draft_ = std::move(draft);
}

Replacement::~Replacement() {
  if (draft_) ::unlink(draft_path_.c_str());
}

void Replacement::append(std::string_view bytes) {
  draft_.write_at(size_, bytes);
  size_ += std::ssize(bytes);
}

// Closing a second descriptor has that effect, and the first keeps the lock.
void Replacement::check() const {
  const int second = ::fcntl(draft_.handle(), F_DUPFD_CLOEXEC, 0);
  if (second < 0 || ::close(second) != 0) throw io_error("write", draft_.name());
}

void Replacement::commit() {
  rename_file(draft_path_, destination_);
  draft_.close();
}

bool is_same_place(const std::string& a, const std::string& b) {
  const std::optional<FileStatus> first = status_of(a);
  const std::optional<FileStatus> second = status_of(b);
  return first && second ? first->id == second->id : without_links(a) == without_links(b);
}

} // namespace rql::storage
