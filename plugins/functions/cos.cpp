// cos(x): the cosine of x radians, as a DOUBLE; NULL unless it is finite.
#include <cmath>

#include <rql/function.hpp>

RQL_FUNCTION(
    cos, rql::arguments("x"), rql::summary("The cosine of an angle in radians."),
    [](double x) {
      const double result = std::cos(x);
      return std::isfinite(result) ? std::optional(result) : std::nullopt;
    },
    rql::refuse(rql::Type::rational, "convert the argument with to_double"))
