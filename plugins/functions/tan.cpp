// tan(x): the tangent of x radians, in the type of x. A whole result is truncated, and NULL if there is none.
#include <cmath>

#include <rql/convert.hpp>

#include "common/elementary.hpp"

RQL_FUNCTION(tan, rql::arguments("x"), rql::summary("The tangent of an angle in radians."),
             rql::for_types<std::uint8_t, std::int32_t, std::uint32_t>([]<class T>(T x) {
               return rql::convert<T>(std::tan(static_cast<double>(x)));
             }),
             elementary::in_own_type<float>(elementary::loops().tan),
             elementary::in_own_type<double>(elementary::loops().tan),
             rql::refuse(rql::Type::rational, "convert the argument with to_double"))
