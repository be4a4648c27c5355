// mod, and the functions of DOUBLEs that give NULL unless their result is finite.
#include <cmath>
#include <numbers>

#include <rql/function.hpp>

#include "../common/elementary.hpp"
#include "../common/exact.hpp"

namespace {

template <class T>
std::optional<T> remainder_of(T a, T b) {
  if (b == T{}) return std::nullopt;
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::int64_t{a} % std::int64_t{b});
  } else {
    return narrowed({std::int64_t{a.numerator} * b.denominator % (std::int64_t{b.numerator} * a.denominator),
                     std::int64_t{a.denominator} * b.denominator});
  }
}

} // namespace

RQL_FUNCTION(mod, rql::arguments("a, b"), rql::summary("The remainder of a / b, with the sign of a."),
             rql::for_numbers([]<class T>(T a, T b) { return remainder_of(a, b); }))

RQL_FUNCTION(log10, rql::arguments("x"), rql::summary("The logarithm to base 10."),
             elementary::if_finite<double>(elementary::loops().log10))

RQL_FUNCTION(asin, rql::arguments("x"), rql::summary("The arc sine, in radians."),
             elementary::if_finite<double>(elementary::loops().asin))

RQL_FUNCTION(acos, rql::arguments("x"), rql::summary("The arc cosine, in radians."),
             elementary::if_finite<double>(elementary::loops().acos))

RQL_FUNCTION(atan, rql::arguments("x"), rql::summary("The arc tangent, in radians."),
             elementary::if_finite<double>(elementary::loops().atan))

RQL_FUNCTION(atan2, rql::arguments("y, x"), rql::summary("The angle of the point (x, y), from -pi to pi."),
             elementary::if_finite<double, double>(elementary::loops().atan2))

RQL_FUNCTION(hypot, rql::arguments("x, y"), rql::summary("The distance of the point (x, y) from the origin."),
             elementary::if_finite<double, double>(elementary::loops().hypot))

RQL_FUNCTION(pi, rql::arguments(""), rql::summary("The number pi."), [] { return std::numbers::pi; })
