// The range of a column that is in memory.
#pragma once

#include <string>
#include <vector>

#include <rql/abi/function.h>
#include <rql/types.hpp>

#include "core/engine/memory.hpp"
#include "core/engine/range.hpp"

namespace rql::engine {

/// Consecutive rows of a column, slot after slot, as a function sees them, except that a STRING is a std::string.
/// A NULL row always holds zero, so sums and bounds can ignore the mask.
struct Slice : RqlColumn {
  template <class T>
  const T* as() const {
    return static_cast<const T*>(values);
  }
  bool has(std::size_t row) const { return valid == nullptr || valid[row] != 0; }
  Rational rational(std::size_t row) const {
    return {as<std::int32_t>()[row], denominators == nullptr ? denominator : denominators[row]};
  }
};

/// The room for one value in a column. A RATIONAL has its denominator elsewhere.
constexpr std::size_t lane_bytes(Type type) {
  return type == Type::string ? sizeof(std::string) : type == Type::byte ? 1 : type == Type::float64 ? 8 : 4;
}

/// Grows at its end, a batch at a time, and forgets its start. What it holds is contiguous, so that a shift or a window
/// is only a pointer.
class Buffer {
public:
  /// `width` is as in Column. `expected` is how many indices it is likely to hold at once.
  Buffer(Type type, std::int64_t width, std::int64_t expected, Budget& budget)
      : type_(type), width_(width), row_bytes_(lane_bytes(type) * width), expected_(expected), budget_(&budget) {}

  Type type() const { return type_; }
  std::size_t width() const { return width_; }
  Range held() const { return held_; }
  Slice slice(Range range) const {
    if (range.empty()) return {{nullptr, nullptr, nullptr, denominators_.common}};
    return {{address(range.first), range.first < valid_.uniform_from ? valid_.at(*this, range.first) : nullptr,
             range.first < denominators_.uniform_from ? denominators_.at(*this, range.first) : nullptr,
             denominators_.common}};
  }

  /// Forgets everything, and goes on from this index.
  void restart(std::int64_t index);

  /// Brings it up to date with another buffer of the same column, at least from the index `keep` on.
  void copy_from(const Buffer& newer, std::int64_t keep);

  /// Adds so many rows as one batch. Values before the index `keep` may go.
  void append(const Slice& rows, std::size_t count, std::int64_t keep);

  /// Makes room for a batch of so many rows. Values before the index `keep` may go.
  void open(std::size_t count, std::int64_t keep);

  /// Takes the open batch's values where they lie, if it holds nothing, or only borrowed rows that end just there. They
  /// must stay in place for as long as it does, and none of a source may be NULL.
  bool borrow(const std::byte* rows);
  /// Copies what it has borrowed, so that the open batch can be written.
  void stop_borrowing();

  // The open batch. It has no NULL, and denominators of 1, unless the writer asks for that array and fills it.

  template <class T = void>
  T* values() {
    return static_cast<T*>(address(held_.end));
  }
  std::uint8_t* valid() { return valid_.write(*this); }
  std::int32_t* denominators() { return denominators_.write(*this); }
  void share_denominator(std::int32_t denominator) { denominators_.share(denominator); }
  void drop_valid() { valid_.share(1); }

  /// The open batch's mask, if it has a NULL. The writer must then zero those rows.
  const std::uint8_t* nulls();

  void commit();

private:
  /// An array beside the values, which costs nothing while all its entries are the same.
  template <class T>
  struct Side {
    Bytes entries;
    /// Every entry from `uniform_from` on is `common`. The array is kept up only while an earlier one is held.
    T common = 1;
    std::int64_t uniform_from = -endless;
    /// What the whole open batch has, or 0 if it was written entry by entry.
    T opened = 1;

    bool in_use(const Buffer& buffer) const { return uniform_from > buffer.held_.first; }
    T* at(const Buffer& buffer, std::int64_t index) const {
      return entries.data<T>() + buffer.position(index) * buffer.width_;
    }
    void share(T value) { opened = value; }
    T* write(Buffer& buffer);
    void commit(Buffer& buffer);
    void move(Buffer& buffer, std::size_t from, std::size_t to, std::size_t count);
  };

  std::size_t position(std::int64_t index) const { return start_ + static_cast<std::size_t>(index - held_.first); }
  void* address(std::int64_t index) const { return base_ + position(index) * row_bytes_; }
  void rearrange(std::int64_t keep);

  Type type_;
  std::size_t width_;
  /// The bytes at each index.
  std::size_t row_bytes_;
  std::int64_t expected_;
  Budget* budget_;
  Range held_;
  /// The position of held_.first in each array.
  std::size_t start_ = 0;
  std::size_t capacity_ = 0;
  std::size_t opened_ = 0;
  std::byte* base_ = nullptr;
  /// Whether base_ points into memory that is not its own. That of a source is never written through it.
  bool is_borrowed_ = false;
  Bytes numbers_;
  std::vector<std::string> strings_;
  Side<std::uint8_t> valid_;
  Side<std::int32_t> denominators_;
};

} // namespace rql::engine
