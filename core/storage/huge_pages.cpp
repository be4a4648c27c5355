#include "core/storage/huge_pages.hpp"

#include <algorithm>
#include <cerrno>
#include <memory>

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mman.h>
#include <sys/mman.h>
#include <sys/vfs.h>

namespace rql::storage {
namespace {

constexpr std::int64_t page_bytes = std::int64_t{2} << 20;

bool is_on_tmpfs(const File& file) {
  struct statfs system{};
  return ::fstatfs(file.handle(), &system) == 0 && system.f_type == TMPFS_MAGIC;
}

/// False if there is no point in asking again.
bool make_huge(const File& file, std::int64_t page) {
  // The kernel wants the range inside the file, not wholly a hole, and mapped at a multiple of its size.
  if (!is_on_tmpfs(file) || ::fallocate(file.handle(), 0, (page + 1) * page_bytes - 1, 1) != 0) return false;
  std::size_t room = 2 * page_bytes;
  void* const reserved = ::mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved == MAP_FAILED) return false;
  void* at = reserved;
  std::align(page_bytes, page_bytes, at, room);
  const bool mapped = ::mmap(at, page_bytes, PROT_READ, MAP_SHARED | MAP_FIXED, file.handle(), page * page_bytes) == at;
  const bool worthwhile = mapped && (::madvise(at, page_bytes, MADV_COLLAPSE) == 0 || errno == EAGAIN);
  ::munmap(reserved, 2 * page_bytes);
  return worthwhile;
}

} // namespace

void HugePages::prepare(const File& file, std::int64_t begin, std::int64_t end) {
  if (end <= page_bytes) return;
  // One page ahead, so that no writer has to wait for the page that it needs.
  const std::int64_t last = (end - 1) / page_bytes + 1;
  for (std::int64_t next = next_; next <= last && !refused_; next = next_) {
    const std::int64_t page = std::max(next, begin / page_bytes);
    if (next_.compare_exchange_strong(next, page + 1) && !make_huge(file, page)) refused_ = true;
  }
}

} // namespace rql::storage
