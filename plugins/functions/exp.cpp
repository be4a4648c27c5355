// exp(x): e to the power x, as a DOUBLE; NULL unless it is finite.
#include "common/elementary.hpp"

RQL_FUNCTION(exp, rql::arguments("x"), rql::summary("The exponential function."),
             elementary::if_finite<double>(elementary::loops().exp),
             rql::refuse(rql::Type::rational, "convert the argument with to_double"))
