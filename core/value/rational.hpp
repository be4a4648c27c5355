// Arithmetic on RATIONAL values. An empty result is NULL.
#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>

#include <rql/types.hpp>

namespace rql::value {

/// A fraction as a RATIONAL. It is reduced only if it would not fit otherwise, because a gcd is slow.
inline std::optional<Rational> fitted(std::int64_t numerator, std::int64_t denominator) {
  if (denominator == 0) return std::nullopt;
  if (denominator < 0) {
    numerator = -numerator;
    denominator = -denominator;
  }
  const auto fits = [&] { return std::in_range<std::int32_t>(numerator) && std::in_range<std::int32_t>(denominator); };
  if (!fits()) {
    const std::int64_t common = std::gcd(numerator, denominator);
    numerator /= common;
    denominator /= common;
    if (!fits()) return std::nullopt;
  }
  return Rational{static_cast<std::int32_t>(numerator), static_cast<std::int32_t>(denominator)};
}

/// A's numerator over the product of both denominators.
inline std::int64_t cross(Rational a, Rational b) { return std::int64_t{a.numerator} * b.denominator; }

inline bool less(Rational a, Rational b) { return cross(a, b) < cross(b, a); }

inline std::optional<Rational> add(Rational a, Rational b) {
  if (a.denominator == b.denominator) return fitted(std::int64_t{a.numerator} + b.numerator, a.denominator);
  return fitted(cross(a, b) + cross(b, a), std::int64_t{a.denominator} * b.denominator);
}

inline std::optional<Rational> subtract(Rational a, Rational b) {
  if (a.denominator == b.denominator) return fitted(std::int64_t{a.numerator} - b.numerator, a.denominator);
  return fitted(cross(a, b) - cross(b, a), std::int64_t{a.denominator} * b.denominator);
}

inline std::optional<Rational> multiply(Rational a, Rational b) {
  return fitted(std::int64_t{a.numerator} * b.numerator, std::int64_t{a.denominator} * b.denominator);
}

inline std::optional<Rational> divide(Rational a, Rational b) { return fitted(cross(a, b), cross(b, a)); }

} // namespace rql::value
