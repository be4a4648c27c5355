// The memory of a plan: cheap to take, freed all at once, and held to the plan's size budget.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

namespace rql::plan {

class Arena {
public:
  /// Room that stays in place as long as the arena lives. Throws an Error once the budget is spent.
  void* allocate(std::size_t bytes);

  /// A buffer of 2^size_class bytes, which can be given back for reuse.
  void* take_buffer(unsigned size_class);
  void give_back(void* buffer, unsigned size_class);

  /// Throws an Error unless the budget has room for so many more bytes.
  void require_room(std::uint64_t bytes) const;

private:
  std::vector<std::unique_ptr<std::byte[], void (*)(void*)>> chunks_;
  std::span<std::byte> unused_;
  std::uint64_t spent_ = 0;
  std::array<void*, 64> free_buffers_{};
};

/// A growable array of trivial items in an Arena. It is packed, since every node holds two.
template <class T>
class [[gnu::packed]] ArenaList {
public:
  std::span<T> items() const { return {items_, size_}; }
  void shrink_to(std::size_t size) { size_ = size; }

  void reserve(Arena& arena, std::size_t size) {
    if (items_ != nullptr && size * sizeof(T) <= std::size_t{1} << size_class_) return;
    const unsigned size_class = std::bit_width(std::max(size * sizeof(T), sizeof(void*)) - 1);
    T* const larger = static_cast<T*>(arena.take_buffer(size_class));
    std::copy_n(static_cast<const T*>(items_), size_, larger);
    if (items_ != nullptr) arena.give_back(items_, size_class_);
    items_ = larger;
    size_class_ = size_class;
  }

  void insert(Arena& arena, std::size_t position, T item) {
    reserve(arena, size_ + 1);
    for (std::size_t at = size_; at > position; --at) items_[at] = items_[at - 1];
    items_[position] = item;
    ++size_;
  }

  void erase(std::size_t position) {
    std::copy(items_ + position + 1, items_ + size_, items_ + position);
    --size_;
  }

  void release(Arena& arena) {
    if (items_ != nullptr) arena.give_back(items_, size_class_);
    *this = {};
  }

private:
  T* items_ = nullptr;
  std::uint32_t size_ : 27 = 0;
  std::uint32_t size_class_ : 5 = 0;
};

} // namespace rql::plan
