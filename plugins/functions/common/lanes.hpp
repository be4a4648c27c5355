// Four doubles that are computed side by side. The compiler uses whatever vectors the instruction set has. Each lane is
// rounded just as a lone double would be, so the bits never depend on that choice.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>

/// A struct that holds these must be `alignas(32)`: without AVX, a compiler promises them only 16.
using Lanes = double __attribute__((vector_size(32)));
/// The result of comparing Lanes, for `mask ? a : b`.
using Mask = decltype(Lanes{} < Lanes{});

inline constexpr std::size_t lane_count = 4;
inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline Lanes in_all_lanes(double x) { return Lanes{x, x, x, x}; }

inline Lanes load(const double* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

inline void store(double* to, Lanes lanes) { std::memcpy(to, &lanes, sizeof lanes); }

inline Lanes square_root(Lanes x) {
  Lanes roots;
  for (std::size_t lane = 0; lane < lane_count; ++lane) roots[lane] = std::sqrt(x[lane]);
  return roots;
}

/// Of two NaNs an instruction keeps the first, and a compiler may swap its operands. So results get one fixed NaN.
template <class Number>
Number with_plain_nan(Number x) {
  return x == x ? x : Number{} + std::numeric_limits<double>::quiet_NaN(); // NOLINT(misc-redundant-expression)
}
