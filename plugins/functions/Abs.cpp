// Abs(x): the magnitude, in the type of x; NULL where that type cannot hold it.
#include <cmath>
#include <limits>

#include <rql/function.hpp>

namespace {

constexpr std::int32_t lowest = std::numeric_limits<std::int32_t>::min();

std::optional<std::int32_t> of_integer(std::int32_t x) {
  if (x == lowest) return std::nullopt;
  return std::abs(x);
}

std::optional<rql::Rational> of_rational(rql::Rational x) {
  // Reducing is slow, and only this numerator can need it.
  if (x.numerator == lowest) x = x.reduced();
  if (x.numerator == lowest) return std::nullopt;
  return rql::Rational{std::abs(x.numerator), x.denominator};
}

} // namespace

RQL_FUNCTION(
    Abs, rql::arguments("x"), rql::summary("The magnitude."),
    rql::for_types<std::uint8_t, std::uint32_t>([](auto x) { return x; }), [](std::int32_t x) { return of_integer(x); },
    [](rql::Rational x) { return of_rational(x); }, rql::for_types<float, double>([](auto x) { return std::fabs(x); }))
