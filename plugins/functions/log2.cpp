// log2(x): the logarithm to base 2, in the type of x. A whole result is truncated, and NULL if there is none.
#include <cmath>

#include <rql/convert.hpp>

#include "common/elementary.hpp"

RQL_FUNCTION(log2, rql::arguments("x"), rql::summary("The logarithm to base 2."),
             rql::for_types<std::uint8_t, std::int32_t, std::uint32_t>([]<class T>(T x) {
               return rql::convert<T>(std::log2(static_cast<double>(x)));
             }),
             elementary::in_own_type<float>(elementary::loops().log2),
             elementary::in_own_type<double>(elementary::loops().log2),
             rql::refuse(rql::Type::rational, "convert the argument with to_double"))
