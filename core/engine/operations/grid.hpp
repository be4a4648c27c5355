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

} // namespace rql::engine
