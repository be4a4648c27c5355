#include "core/plan/arena.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::plan {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 20;

} // namespace

void Arena::require_room(std::uint64_t bytes) const {
  if (bytes <= limits::plan_bytes - spent_) return;
  throw Error(Fault::plan, fmt::format("the plan is larger than its size budget of {} MiB", limits::plan_bytes >> 20),
              {}, {"streams, their fields and their expressions all count towards the budget"});
}

void* Arena::allocate(std::size_t bytes) {
  bytes = (bytes + 7) / 8 * 8;
  if (bytes > unused_.size()) {
    const std::size_t size = std::max(bytes, chunk_bytes);
    require_room(size);
    spent_ += size;
    unused_ = {chunks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size)).get(), size};
  }
  void* const room = unused_.data();
  unused_ = unused_.subspan(bytes);
  return room;
}

// A free block starts with the address of the next free block of its size.

void* Arena::take_block(unsigned size_class) {
  void* const block = free_blocks_[size_class];
  if (block == nullptr) return allocate(std::size_t{1} << size_class);
  free_blocks_[size_class] = *static_cast<void**>(block);
  return block;
}

void Arena::give_back(void* block, unsigned size_class) {
  *static_cast<void**>(block) = free_blocks_[size_class];
  free_blocks_[size_class] = block;
}

} // namespace rql::plan
