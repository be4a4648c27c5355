// Copying values between wide columns and narrow ones.
#pragma once

#include <algorithm>
#include <string>

#include "core/engine/buffer.hpp"

namespace rql::engine {

/// Calls `body` with a null pointer to a type that holds a value of this one, and so can move it.
void with_lane_type(Type type, auto body) {
  switch (lane_bytes(type)) {
  case 1: return body(static_cast<std::uint8_t*>(nullptr));
  case 4: return body(static_cast<std::uint32_t*>(nullptr));
  case 8: return body(static_cast<double*>(nullptr));
  default: return body(static_cast<std::string*>(nullptr));
  }
}

/// How many values lie between those of neighbouring rows, and of neighbouring slots.
struct Strides {
  std::size_t row, slot;
};

template <class T>
void copy_grid(const T* from, Strides in, T* to, Strides out, std::size_t rows, std::size_t slots) {
  // A tile takes whole cache lines on both sides, and few enough that they cannot push one another out.
  constexpr std::size_t tile = 8;
  if (in.slot == 1 && out.slot == 1 && slots >= tile) {
    for (std::size_t row = 0; row < rows; ++row) std::copy_n(from + row * in.row, slots, to + row * out.row);
    return;
  }
  std::size_t row = 0;
  for (; row + tile <= rows; row += tile)
    for (std::size_t slot = 0; slot < slots; ++slot)
#pragma GCC unroll 8
      for (std::size_t k = 0; k < tile; ++k)
        to[(row + k) * out.row + slot * out.slot] = from[(row + k) * in.row + slot * in.slot];
  for (; row < rows; ++row)
    for (std::size_t slot = 0; slot < slots; ++slot)
      to[row * out.row + slot * out.slot] = from[row * in.row + slot * in.slot];
}

/// Replaces what a narrow buffer holds by so many rows of some slots of a wide slice, slot after slot. `start` is the
/// place of their first value in the slice.
inline void transpose(const Slice& wide, std::size_t width, std::size_t start, std::size_t rows, std::size_t slots,
                      Buffer& narrow) {
  const auto copy = [&](const auto* from, auto* to) {
    copy_grid(from + start, {width, 1}, to, {1, rows}, rows, slots);
  };
  narrow.restart(0);
  narrow.open(rows * slots, 0);
  with_lane_type(narrow.type(), [&]<class T>(T* /*tag*/) { copy(wide.as<T>(), narrow.values<T>()); });
  if (wide.valid != nullptr) copy(wide.valid, narrow.valid());
  if (wide.denominators != nullptr)
    copy(wide.denominators, narrow.denominators());
  else
    narrow.share_denominator(wide.denominator);
  narrow.commit();
}

} // namespace rql::engine
