// Kernels that move values between records and columns, and between columns.
#if defined(RQL_MOVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RQL_MOVES_INL
#undef RQL_MOVES_INL
#else
#define RQL_MOVES_INL
#endif

#include <cstring>

#include <hwy/highway.h>

#include "core/engine/simd/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rql::engine::HWY_NAMESPACE {

/// A stride that is known here, as a number of values, lets the compiler use whole vectors and shuffles.
template <class T, std::size_t known = 0>
void gather_rows(const std::byte* HWY_RESTRICT in, std::size_t stride, std::byte* HWY_RESTRICT out, std::size_t count) {
  if constexpr (known != 0) stride = known * sizeof(T);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) std::memcpy(out + row * sizeof(T), in + row * stride, sizeof(T));
}

template <class T>
void gather_lanes(const void* from, std::size_t stride, void* to, std::size_t count) {
  const auto* const in = static_cast<const std::byte*>(from);
  auto* const out = static_cast<std::byte*>(to);
  if (stride == 2 * sizeof(T)) return gather_rows<T, 2>(in, stride, out, count);
  if constexpr (sizeof(T) == 4) {
    if (stride == 3 * sizeof(T)) return gather_rows<T, 3>(in, stride, out, count);
    if (stride == 4 * sizeof(T)) return gather_rows<T, 4>(in, stride, out, count);
  }
  gather_rows<T>(in, stride, out, count);
}

template <class T>
void scatter_rows(const void* from, void* to, std::size_t stride, std::size_t count) {
  const auto* HWY_RESTRICT const in = static_cast<const std::byte*>(from);
  auto* HWY_RESTRICT const out = static_cast<std::byte*>(to);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) std::memcpy(out + row * stride, in + row * sizeof(T), sizeof(T));
}

/// For records that hold these fields and no others.
template <std::size_t width>
void zip_rows(const void* const* fields, void* records, std::size_t count) {
  const std::uint32_t* in[width];
  for (std::size_t field = 0; field < width; ++field) in[field] = static_cast<const std::uint32_t*>(fields[field]);
  auto* HWY_RESTRICT const out = static_cast<std::uint32_t*>(records);
  for (std::size_t row = 0; row < count; ++row)
    for (std::size_t field = 0; field < width; ++field) out[row * width + field] = in[field][row];
}

inline void interleave_rows(const std::int32_t* a, const std::int32_t* b, const std::uint32_t* steps,
                            std::int32_t* HWY_RESTRICT out, std::size_t count) {
  const Integers d;
  const auto* const signed_steps = reinterpret_cast<const std::int32_t*>(steps);
  std::size_t row = 0;
  for (; row + integer_lanes <= count; row += integer_lanes) {
    const std::size_t taken = steps[row] - steps[0];
    const Vector here = hn::LoadU(d, signed_steps + row);
    const Vector lanes_of_a = hn::Sub(here, hn::Set(d, signed_steps[row]));
    const Vector from_a = pick_lanes(hn::LoadU(d, a + taken), lanes_of_a);
    const Vector from_b = pick_lanes(hn::LoadU(d, b + row - taken), hn::Sub(hn::Iota(d, 0), lanes_of_a));
    hn::StoreU(hn::IfThenElse(hn::Eq(here, hn::LoadU(d, signed_steps + row + 1)), from_b, from_a), d, out + row);
  }
  for (; row < count; ++row) {
    const std::size_t taken = steps[row] - steps[0];
    out[row] = steps[row + 1] != steps[row] ? a[taken] : b[row - taken];
  }
}

} // namespace rql::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
