// sin(x): the sine of x radians, as a DOUBLE; NULL unless it is finite.
#include "common/elementary.hpp"

RQL_FUNCTION(sin, rql::arguments("x"), rql::summary("The sine of an angle in radians."),
             elementary::if_finite<double>(elementary::loops().sin),
             rql::refuse(rql::Type::rational, "convert the argument with to_double"))
