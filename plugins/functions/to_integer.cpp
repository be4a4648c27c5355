// to_integer(x): x truncated toward zero, or the number that a text starts with; NULL if an INTEGER cannot hold it.
#include <rql/convert.hpp>
#include <rql/function.hpp>

RQL_FUNCTION(
    to_integer, rql::arguments("x"), rql::summary("Converts to INTEGER."), rql::alias("int"),
    [](std::int32_t x) { return x; },
    // The same as integer division, but it vectorises, and a shared denominator is inverted once. The excess in the
    // reciprocal outweighs its rounding, and is too small to carry any quotient past a whole number.
    [](rql::Rational x) { return static_cast<std::int32_t>(x.numerator * ((1 + 0x1p-40) / x.denominator)); },
    rql::for_types<std::uint32_t, float, double, std::string_view>([](auto x) {
      return rql::convert<std::int32_t>(x);
    }))
