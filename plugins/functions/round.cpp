// round(x): x rounded to the nearest whole number, halves away from zero, in its own type.
#include <cmath>
#include <limits>

#include <rql/function.hpp>

namespace {

/// std::round, in a form that vectorises. Adding a full half would carry the number just below a half up to 1.
template <class T>
T nearest(T x) {
  constexpr T almost_half = T{0.5} - std::numeric_limits<T>::epsilon() / 4;
  return std::trunc(x + std::copysign(almost_half, x));
}

} // namespace

RQL_FUNCTION(round, rql::arguments("x"), rql::summary("Rounds to the nearest whole number, halves away from zero."),
             rql::for_types<std::uint8_t, std::int32_t, std::uint32_t>([](auto x) { return x; }),
             rql::for_types<float, double>([](auto x) { return nearest(x); }),
             // A DOUBLE is too precise to carry a quotient of 32-bit terms across a half.
             [](rql::Rational x) {
               return rql::Rational{
                   static_cast<std::int32_t>(nearest(static_cast<double>(x.numerator) / x.denominator))};
             })
