// The arithmetic of the functions in probes.cpp. It is exact, and any value out of place changes its result.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace rql::naive {

inline std::uint32_t fingerprint(double x) {
  const std::uint64_t bits = std::isnan(x) ? 1 : std::bit_cast<std::uint64_t>(x);
  return static_cast<std::uint32_t>((bits ^ bits >> 29) * 0x9e3779b97f4a7c15 >> 32) + 7;
}

/// What the operator `clipped` takes in place of a value.
inline constexpr double beyond_ends = -1, for_null = -2;

inline constexpr std::uint32_t digest_base = 31;

inline std::uint32_t digest_with(std::uint32_t digest, double x) { return digest * digest_base + fingerprint(x); }

} // namespace rql::naive
