#include "axis.hpp"

#include <algorithm>
#include <cmath>

namespace rql::svg {
namespace {

/// Keeps rounding from losing a value that lies exactly on a boundary.
constexpr Coordinate slack = 1e-9L;

int exponent_of(Coordinate value) { return static_cast<int>(std::floor(std::log10(value) + slack)); }

} // namespace

Coordinate round_step(Coordinate least) {
  const Coordinate power = std::pow(10.0L, exponent_of(least));
  for (const int factor : {1, 2, 5})
    if (factor * power >= least) return factor * power;
  return 10 * power;
}

std::string rounded(Coordinate value, std::chars_format form, int precision) {
  char digits[400];
  return {digits, std::to_chars(digits, digits + sizeof digits, value, form, precision).ptr};
}

std::vector<Tick> Axis::ticks(double spacing, bool whole) const {
  // A scale needs two labels, and a fifth of the range, rounded up, always gives them.
  Coordinate step = round_step((high - low) * spacing / std::abs(to - from));
  if (std::floor(high / step) <= std::ceil(low / step)) step = round_step((high - low) / 5);
  if (whole) step = std::max(step, 1.0L);
  // Every label has the digits from the largest value's first down to the step's.
  const int first_digit = exponent_of(std::max({std::abs(low), std::abs(high), step}));
  const int last_digit = exponent_of(step);
  const bool plain = first_digit < 10 && first_digit > -5;

  std::vector<Tick> ticks;
  for (int i = 0; i <= (high - low) / step + slack; ++i) {
    const Coordinate value = (std::ceil(low / step) + i) * step;
    if (value > high + step * slack) break;
    std::string label = plain ? rounded(value, std::chars_format::fixed, std::max(-last_digit, 0))
                              : rounded(value, std::chars_format::general, std::max(first_digit - last_digit + 1, 1));
    if (label.starts_with('-')) label.replace(0, 1, "\u2212");
    ticks.push_back({value, std::move(label)});
  }
  return ticks;
}

} // namespace rql::svg
