// Moving values between records, where they lie a record apart, and arrays.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

namespace rql::value {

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

} // namespace rql::value
