// exp(x): e to the power x, as a DOUBLE; NULL unless it is finite.
#include <cmath>

#include <rql/function.hpp>

RQL_FUNCTION(
    exp, rql::arguments("x"), rql::summary("The exponential function."),
    [](double x) {
      const double result = std::exp(x);
      return std::isfinite(result) ? std::optional(result) : std::nullopt;
    },
    rql::refuse(rql::Type::rational, "convert the argument with to_double"))
