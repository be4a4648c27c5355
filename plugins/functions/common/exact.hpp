// Exact arithmetic on the language's whole and rational values, where a result that does not fit its type is NULL.
#pragma once

#include <optional>

#include <rql/fraction.hpp>
#include <rql/types.hpp>

inline rql::Fraction widened(rql::Rational x) { return {x.numerator, x.denominator}; }

inline std::optional<rql::Rational> narrowed(const rql::Fraction& x) {
  if (!x.is_small()) return std::nullopt;
  return rql::Rational{static_cast<std::int32_t>(x.numerator()), static_cast<std::int32_t>(x.denominator())};
}
