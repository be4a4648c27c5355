#include "core/plan/arena.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <sys/mman.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::plan {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

} // namespace

void Arena::require_room(std::uint64_t bytes) const {
  if (bytes <= limits::plan_bytes - spent_) return;
  throw Error(Fault::plan, fmt::format("the plan is larger than its size budget of {} MiB", limits::plan_bytes >> 20),
              {}, {"streams, their fields and their expressions all count towards the budget"});
}

void* Arena::allocate(std::size_t bytes) {
  bytes = (bytes + 7) / 8 * 8;
  if (bytes > unused_.size()) {
    const std::size_t size = (std::max<std::size_t>(bytes, spent_ / 64) / huge_page + 1) * huge_page;
    require_room(size);
    auto* const chunk = static_cast<std::byte*>(std::aligned_alloc(huge_page, size));
    if (chunk == nullptr) throw std::bad_alloc();
    // Every pass sweeps the whole plan, so a large one gains much from fewer faults and address translations.
    if (spent_ > 0) madvise(chunk, size, MADV_HUGEPAGE);
    spent_ += size;
    unused_ = {chunks_.emplace_back(chunk, std::free).get(), size};
  }
  void* const room = unused_.data();
  unused_ = unused_.subspan(bytes);
  return room;
}

// A free buffer starts with the address of the next free buffer of its size.

void* Arena::take_buffer(unsigned size_class) {
  void* const buffer = free_buffers_[size_class];
  if (buffer == nullptr) return allocate(std::size_t{1} << size_class);
  free_buffers_[size_class] = *static_cast<void**>(buffer);
  return buffer;
}

void Arena::give_back(void* buffer, unsigned size_class) {
  *static_cast<void**>(buffer) = free_buffers_[size_class];
  free_buffers_[size_class] = buffer;
}

} // namespace rql::plan
