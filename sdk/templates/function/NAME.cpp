// @NAME@(x): twice x.
#include <rql/function.hpp>

// Any number is promoted to DOUBLE, and NULL gives NULL. Add a lambda for each other set of types, and use
// std::optional to take or give NULL. The function must be pure: rql calls it from any thread, and while compiling.
RQL_FUNCTION(@NAME@, rql::summary("Doubles its argument."), [](double x) { return 2 * x; })
