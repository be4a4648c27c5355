// A `round` that takes halves to the even neighbour, for the property tests to catch.
#include <cmath>

#include <rql/function.hpp>

RQL_FUNCTION(round, rql::for_types<std::uint8_t, std::int32_t, std::uint32_t>([](auto x) { return x; }),
             rql::for_types<float, double>([](auto x) { return std::rint(x); }), [](rql::Rational x) {
               return rql::Rational{static_cast<std::int32_t>(std::rint(1.0 * x.numerator / x.denominator))};
             })
