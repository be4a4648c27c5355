// sin(x): the sine of x radians, as a DOUBLE; NULL unless it is finite.
#include <cmath>

#include <rql/function.hpp>

RQL_FUNCTION(
    sin, rql::arguments("x"), rql::summary("The sine of an angle in radians."),
    [](double x) {
      const double result = std::sin(x);
      return std::isfinite(result) ? std::optional(result) : std::nullopt;
    },
    rql::refuse(rql::Type::rational, "convert the argument with to_double"))
