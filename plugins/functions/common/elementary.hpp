// Overloads of the elementary functions, which compute whole ranges of rows in vectors.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include <rql/function.hpp>

#include "elementary_loops.h"

namespace elementary {

/// Those for the best instruction set that the processor has.
inline const ElementaryLoops& loops() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return loops_for_avx512f;
  if (__builtin_cpu_supports("avx")) return loops_for_avx;
#endif
  return loops_for_baseline;
}

/// The overload for DOUBLEs whose result is NULL unless it is finite.
template <class... Double>
auto if_finite(auto function) {
  return [function](rql::Output<std::optional<double>> out, rql::Input<Double>... in) {
    const double* const results = out.data();
    std::uint8_t* const valid = out.valid();
    function(out.data(), out.size(), in.data()...);
    for (std::size_t row = 0, rows = out.size(); row < rows; ++row) valid[row] = std::isfinite(results[row]);
  };
}

/// The overload that keeps its argument's floating type. A FLOAT is computed as a DOUBLE, and rounded once.
template <class T>
auto in_own_type(auto function) {
  return [function](rql::Output<T> out, rql::Input<T> in) {
    if constexpr (std::is_same_v<T, double>) {
      function(out.data(), out.size(), in.data());
    } else {
      std::array<double, 256> wide;
      for (std::size_t row = 0; row < in.size(); row += wide.size()) {
        const std::size_t count = std::min(wide.size(), in.size() - row);
        std::copy_n(in.data() + row, count, wide.data());
        function(wide.data(), count, wide.data());
        std::copy_n(wide.data(), count, out.data() + row);
      }
    }
  };
}

} // namespace elementary
