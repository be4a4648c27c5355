// mod, and the functions of DOUBLEs that give NULL unless their result is finite.
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include <rql/function.hpp>

#include "../common/elementary.hpp"
#include "../common/exact.hpp"

namespace {

template <class T>
std::optional<T> remainder_of(T a, T b) {
  if (b == T{}) return std::nullopt;
  if constexpr (std::is_integral_v<T>) {
    // A DOUBLE is too precise to carry a quotient of 32-bit terms across a whole number, and divides in vectors.
    const double whole = a, divisor = b;
    return static_cast<T>(whole - std::trunc(whole / divisor) * divisor);
  } else {
    return narrowed({std::int64_t{a.numerator} * b.denominator % (std::int64_t{b.numerator} * a.denominator),
                     std::int64_t{a.denominator} * b.denominator});
  }
}

/// The first 26 bits of a number. Its product with as short a number is exact, and so is that of the rest.
double upper_half(double x) { return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) >> 27U << 27U); }

/// Computes all rows by `quick`, in vectors. That gives NaN where it cannot be trusted, and `general` does those again.
template <class T>
void quickly_where_possible(rql::Output<std::optional<T>> out, const T* a, const T* b, auto quick, auto general) {
  T* const results = out.data();
  unsigned has_others = 0;
  for (std::size_t i = 0; i < out.size(); ++i) has_others |= std::isnan(results[i] = static_cast<T>(quick(a[i], b[i])));
  for (std::size_t i = 0; has_others != 0 && i < out.size(); ++i)
    if (std::isnan(results[i])) out.set(i, general(a[i], b[i]));
}

constexpr double not_sure = std::numeric_limits<double>::quiet_NaN();

/// Both products and both differences are exact, for a short quotient. Rounding may have made that one too large.
double quick_remainder(double a, double b) {
  const double whole = std::abs(a), divisor = std::abs(b), quotient = std::trunc(whole / divisor);
  const double rest = whole - quotient * upper_half(divisor) - quotient * (divisor - upper_half(divisor));
  const double remainder = std::copysign(rest + (rest < 0 ? divisor : 0), a);
  return std::max(quotient, whole * 0x1p-990) < 0x1p26 ? remainder : not_sure;
}

template <class T>
auto floating_remainder() {
  return [](rql::Output<std::optional<T>> out, rql::Input<T> a, rql::Input<T> b) {
    quickly_where_possible(
        out, a.data(), b.data(), [](T x, T y) { return quick_remainder(x, y); },
        [](T x, T y) { return y != 0 ? std::optional(std::fmod(x, y)) : std::nullopt; });
  };
}

/// The sum of squares is rounded just once, which keeps its root within a unit in the last place. Squares that are
/// too large or too small would lose digits.
double quick_hypot(double a, double b) {
  const double x = std::abs(a) > std::abs(b) ? a : b, y = std::abs(a) > std::abs(b) ? b : a;
  const double high_x = upper_half(x), high_y = upper_half(y), sum = high_x * high_x + high_y * high_y;
  const double lost = high_y * high_y - (sum - high_x * high_x);
  const double length = std::sqrt(sum + (lost + ((x - high_x) * (x + high_x) + (y - high_y) * (y + high_y))));
  return (int{sum < 0x1p1000} & (int{sum > 0x1p-900} | int{x == 0})) != 0 ? length : not_sure;
}

void lengths(rql::Output<std::optional<double>> out, rql::Input<double> a, rql::Input<double> b) {
  quickly_where_possible(
      out, a.data(), b.data(), [](double x, double y) { return quick_hypot(x, y); },
      [](double x, double y) {
        const double scale = std::abs(x) + std::abs(y) > 1 ? 0x1p-700 : 0x1p700;
        const double length = quick_hypot(x * scale, y * scale) / scale;
        return std::isfinite(length) ? std::optional(length) : std::nullopt;
      });
}

} // namespace

RQL_FUNCTION(mod, rql::arguments("a, b"), rql::summary("The remainder of a / b, with the sign of a."),
             rql::for_types<std::uint8_t, std::int32_t, std::uint32_t, rql::Rational>([]<class T>(T a, T b) {
               return remainder_of(a, b);
             }),
             floating_remainder<float>(), floating_remainder<double>())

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
             [](rql::Output<std::optional<double>> out, rql::Input<double> x, rql::Input<double> y) {
               lengths(out, x, y);
             })

RQL_FUNCTION(pi, rql::arguments(""), rql::summary("The number pi."), [] { return std::numbers::pi; })
