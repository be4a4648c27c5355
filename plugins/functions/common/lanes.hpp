// Four doubles that are computed side by side. The compiler uses whatever vectors the instruction set has. Each lane is
// rounded just as a lone double would be, so the bits never depend on that choice.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include <rql/function.hpp>

/// A struct that holds these must be `alignas(32)`: without AVX, a compiler promises them only 16.
using Lanes = double __attribute__((vector_size(32)));
/// For work whose lanes never meet, so that their number makes no difference.
using EightLanes = double __attribute__((vector_size(64)));
/// The result of comparing Lanes, for `mask ? a : b`.
using Mask = decltype(Lanes{} < Lanes{});
template <class Vector>
using MaskOf = decltype(Vector{} < Vector{});

/// A lone double has one.
template <class Vector>
inline constexpr std::size_t lanes_in = sizeof(Vector) / sizeof(double[1]);
inline constexpr std::size_t lane_count = 4;
inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline Lanes in_all_lanes(double x) { return Lanes{x, x, x, x}; }

template <class Vector = Lanes>
Vector load(const double* from) {
  Vector lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <class Vector>
void store(double* to, Vector lanes) {
  std::memcpy(to, &lanes, sizeof lanes);
}

inline bool all_of(Mask mask) { return (mask[0] & mask[1] & mask[2] & mask[3]) != 0; }

inline bool all_of(MaskOf<EightLanes> mask) {
  return all_of(__builtin_shufflevector(mask, mask, 0, 1, 2, 3) & __builtin_shufflevector(mask, mask, 4, 5, 6, 7));
}

inline Mask is_finite(Lanes x) { return x * 0 == 0; }

/// Positive and finite, and large enough to have all its digits.
inline Mask is_normal(Lanes x) { return (x >= std::numeric_limits<double>::min()) & (x < infinity); }

/// The first NULL of the values from `first` to `end`, or else `end`.
inline std::size_t next_null(const std::uint8_t* valid, std::size_t first, std::size_t end) {
  const void* const gap = valid != nullptr ? std::memchr(valid + first, 0, end - first) : nullptr;
  return gap != nullptr ? static_cast<std::size_t>(static_cast<const std::uint8_t*>(gap) - valid) : end;
}

/// The first that is not NULL, or else `end`.
inline std::size_t next_value(const std::uint8_t* valid, std::size_t first, std::size_t end) {
  if (valid == nullptr || first == end || valid[first] != 0) return first;
  const void* const value = std::memchr(valid + first, 1, end - first);
  return value != nullptr ? static_cast<std::size_t>(static_cast<const std::uint8_t*>(value) - valid) : end;
}

inline bool has_null(const std::uint8_t* valid, std::size_t first, std::size_t end) {
  return next_null(valid, first, end) != end;
}

inline bool are_finite(const double* values, std::size_t count) {
  std::int64_t all = 1;
  for (std::size_t i = 0; i < count; ++i) all &= std::int64_t{std::isfinite(values[i])};
  return all != 0;
}

inline Lanes square_root(Lanes x) {
  Lanes roots;
  for (std::size_t lane = 0; lane < lane_count; ++lane) roots[lane] = std::sqrt(x[lane]);
  return roots;
}

/// Row k of the result has lane k of each.
inline std::array<Lanes, lane_count> transposed(Lanes a, Lanes b, Lanes c, Lanes d) {
  const Lanes even_ab = __builtin_shufflevector(a, b, 0, 4, 2, 6), odd_ab = __builtin_shufflevector(a, b, 1, 5, 3, 7);
  const Lanes even_cd = __builtin_shufflevector(c, d, 0, 4, 2, 6), odd_cd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
  return {__builtin_shufflevector(even_ab, even_cd, 0, 1, 4, 5), __builtin_shufflevector(odd_ab, odd_cd, 0, 1, 4, 5),
          __builtin_shufflevector(even_ab, even_cd, 2, 3, 6, 7), __builtin_shufflevector(odd_ab, odd_cd, 2, 3, 6, 7)};
}

/// The same, with row k at `to + k * stride`.
inline void store_transposed(double* to, std::size_t stride, Lanes a, Lanes b, Lanes c, Lanes d) {
  const auto [first, second, third, fourth] = transposed(a, b, c, d);
  store(to, first), store(to + stride, second), store(to + 2 * stride, third), store(to + 3 * stride, fourth);
}

/// The rows of `from` and of `to` begin so many values apart. `rows` and `columns` are those of `from`.
inline void transpose(const double* from, std::size_t from_stride, double* to, std::size_t to_stride, std::size_t rows,
                      std::size_t columns) {
  if (rows < lane_count || columns < lane_count) {
    for (std::size_t i = 0; i < rows; ++i)
      for (std::size_t j = 0; j < columns; ++j) to[j * to_stride + i] = from[i * from_stride + j];
    return;
  }
  for (std::size_t row = 0; row < rows; row += lane_count)
    for (std::size_t column = 0; column < columns; column += lane_count) {
      const std::size_t i = std::min(row, rows - lane_count), j = std::min(column, columns - lane_count);
      const double* const corner = from + i * from_stride + j;
      store_transposed(to + j * to_stride + i, to_stride, load(corner), load(corner + from_stride),
                       load(corner + 2 * from_stride), load(corner + 3 * from_stride));
    }
}

/// Of two NaNs an instruction keeps the first, and a compiler may swap its operands. So results get one fixed NaN.
template <class Number>
Number with_plain_nan(Number x) {
  return x == x ? x : Number{} + std::numeric_limits<double>::quiet_NaN(); // NOLINT(misc-redundant-expression)
}

// The SDK compiles a kernel for three instruction sets, with all that it calls. A member that is `noinline` and calls
// one of the next two is instead compiled once for all its callers. `work` itself must pass no vector to a function,
// since it may be compiled for another instruction set than that function is.

/// For work that is written in Lanes, to which wider vectors would add nothing but the time to compile it.
template <class Work>
void in_four_lanes(const Work& work) {
#ifdef __x86_64__
  __builtin_cpu_supports("avx2") ? rql::detail::with_avx2(work) : work();
#else
  rql::detail::with_baseline(work);
#endif
}

inline bool has_eight_lanes() {
#ifdef __x86_64__
  return rql::detail::has_avx512();
#else
  return false;
#endif
}

/// For work that is written in such vectors. With EightLanes, the processor must have them.
template <class Vector, class Work>
void in_lanes_of(const Work& work) {
#ifdef __x86_64__
  if constexpr (lanes_in<Vector> > lane_count) {
    rql::detail::with_avx512(work);
  } else {
    in_four_lanes(work);
  }
#else
  in_four_lanes(work);
#endif
}

/// `work` is a template of the type of vector, which has at most so many lanes, though at least four.
template <class Work>
void in_widest_lanes(const Work& work, [[maybe_unused]] std::size_t most_lanes = lanes_in<EightLanes>) {
#ifdef __x86_64__
  if (most_lanes >= lanes_in<EightLanes> && has_eight_lanes())
    return in_lanes_of<EightLanes>([&] { work.template operator()<EightLanes>(); });
#endif
  in_four_lanes([&] { work.template operator()<Lanes>(); });
}
