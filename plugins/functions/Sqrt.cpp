// Sqrt(x): the square root, in the type of x. A whole result is truncated, and NULL if there is none.
#include <cmath>

#include <rql/convert.hpp>
#include <rql/function.hpp>

RQL_FUNCTION(Sqrt, rql::arguments("x"), rql::summary("The square root."),
             rql::for_types<std::uint8_t, std::int32_t, std::uint32_t>([]<class T>(T x) {
               return rql::convert<T>(std::sqrt(static_cast<double>(x)));
             }),
             // A FLOAT's own root has the same bits as one taken in DOUBLE and then rounded.
             rql::for_types<float, double>([](auto x) { return std::sqrt(x); }),
             rql::refuse(rql::Type::rational, "convert the argument with to_double"))
