// trunc(x): x rounded toward zero, in its own type.
#include <cmath>

#include <rql/function.hpp>

RQL_FUNCTION(trunc, rql::arguments("x"), rql::summary("Rounds toward zero."),
             rql::for_types<std::uint8_t, std::int32_t, std::uint32_t>([](auto x) { return x; }),
             rql::for_types<float, double>([](auto x) { return std::trunc(x); }),
             // A DOUBLE is too precise to carry a quotient of 32-bit terms across a whole number.
             [](rql::Rational x) {
               return rql::Rational{
                   static_cast<std::int32_t>(std::trunc(static_cast<double>(x.numerator) / x.denominator))};
             })
