// Moving values between arrays that lie in any order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace rql::value {

/// Where the values of some slots lie, record by record. Strides are in bytes, and may be 0 or negative.
template <class Byte>
struct Strided {
  Byte* data = nullptr;
  std::ptrdiff_t record_stride = 0;
  std::ptrdiff_t slot_stride = 0;

  Byte* at(std::int64_t record, std::int64_t slot) const { return data + record * record_stride + slot * slot_stride; }
  /// The same from a later record and slot on. One without data stays so.
  Strided from(std::int64_t record, std::int64_t slot) const {
    return {data == nullptr ? nullptr : at(record, slot), record_stride, slot_stride};
  }
  /// Whether so many slots of `size` bytes lie end to end, record after record.
  bool is_one_piece(std::int64_t slots, std::int64_t size) const {
    return record_stride == slots * size && (slots == 1 || slot_stride == size);
  }
};

/// Copies `count` values of `size` bytes. The strides are the bytes from each value to the next.
inline void copy_strided(const std::byte* from, std::ptrdiff_t from_stride, std::byte* to, std::ptrdiff_t to_stride,
                         std::size_t size, std::size_t count) {
  // A size that the compiler knows makes each copy one move.
  const auto copy = [&](auto bytes) {
    for (std::ptrdiff_t each = 0; each < static_cast<std::ptrdiff_t>(count); ++each)
      std::memcpy(to + each * to_stride, from + each * from_stride, bytes);
  };
  if (from_stride == to_stride && from_stride == static_cast<std::ptrdiff_t>(size))
    std::memcpy(to, from, size * count);
  else if (size == 4)
    copy(std::integral_constant<std::size_t, 4>());
  else if (size == 8)
    copy(std::integral_constant<std::size_t, 8>());
  else
    copy(size);
}

/// Copies records by slots of values of `size` bytes, in the longest pieces that lie together on both sides.
inline void copy_strided(Strided<const std::byte> from, Strided<std::byte> to, std::int64_t size, std::int64_t records,
                         std::int64_t slots) {
  if (slots == 1 || (from.slot_stride == size && to.slot_stride == size)) {
    copy_strided(from.data, from.record_stride, to.data, to.record_stride, size * slots, records);
  } else if (from.record_stride == size && to.record_stride == size) {
    copy_strided(from.data, from.slot_stride, to.data, to.slot_stride, size * records, slots);
  } else {
    // A transposition comes back to each cache line for the next slot, so it takes only a few records at a time.
    constexpr std::int64_t tile = 64;
    for (std::int64_t record = 0; record < records; record += tile)
      for (std::int64_t slot = 0; slot < slots; ++slot)
        copy_strided(from.at(record, slot), from.record_stride, to.at(record, slot), to.record_stride, size,
                     std::min(tile, records - record));
  }
}

} // namespace rql::value
