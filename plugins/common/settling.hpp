// How long a recursive filter takes to forget where it started.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

/// Of the pole of 1 / (1 + a1/z + a2/z²) that is furthest from 0.
inline double pole_radius(double a1, double a2) {
  const double discriminant = a1 * a1 - 4 * a2;
  return discriminant < 0 ? std::sqrt(a2) : (std::abs(a1) + std::sqrt(discriminant)) / 2;
}

/// The values in which the slowest pole decays by exp(-decay), or infinity if it never does. Each section is b0 b1 b2
/// a0 a1 a2. Poles that lie close together take a little longer, and each section delays by two values.
inline double values_to_settle(std::span<const double> sections, double decay) {
  double radius = 0;
  for (std::size_t at = 0; at < sections.size(); at += 6)
    radius = std::max(radius, pole_radius(sections[at + 4] / sections[at + 3], sections[at + 5] / sections[at + 3]));
  const double delay = 2 * static_cast<double>(sections.size()) / 6;
  return radius < 1 ? delay + (decay + delay) / -std::log(radius) : HUGE_VAL;
}

/// The decay to half of a double's last bit.
inline constexpr double below_rounding = 37;

/// So many values as the fact `fading`, which is 0 for a past that practically never fades.
inline std::int64_t whole_fading(double values) { return values < 0x1p53 ? static_cast<std::int64_t>(values) + 1 : 0; }
