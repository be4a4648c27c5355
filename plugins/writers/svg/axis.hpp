// An axis of a plot: where values fall on it, and which round ones to label.
#pragma once

#include <charconv>
#include <string>
#include <vector>

namespace rql::svg {

/// Wide enough for the distance between any two doubles.
using Coordinate = long double;

/// The least of 1, 2 or 5 times a power of ten that is no smaller.
Coordinate round_step(Coordinate least);

/// As printf's %.Nf or %.Ng.
std::string rounded(Coordinate value, std::chars_format form, int precision);

struct Tick {
  Coordinate value = 0;
  std::string label;
};

struct Axis {
  /// The values at its ends; `low` is below `high`.
  Coordinate low = 0;
  Coordinate high = 1;
  /// The pixels at those ends.
  double from = 0;
  double to = 1;

  double pixel(Coordinate value) const {
    return from + (to - from) * static_cast<double>((value - low) / (high - low));
  }

  /// Multiples of 1, 2 or 5 times a power of ten, about `spacing` pixels apart or more.
  std::vector<Tick> ticks(double spacing, bool whole) const;
};

} // namespace rql::svg
