// cos(x): the cosine of x radians, as a DOUBLE; NULL unless it is finite.
#include "common/elementary.hpp"

RQL_FUNCTION(cos, rql::arguments("x"), rql::summary("The cosine of an angle in radians."),
             elementary::if_finite<double>(elementary::loops().cos),
             rql::refuse(rql::Type::rational, "convert the argument with to_double"))
