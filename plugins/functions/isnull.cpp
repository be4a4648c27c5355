// isnull(x): 1 if x is NULL, else 0.
#include <rql/function.hpp>

RQL_FUNCTION(isnull, rql::arguments("x"), rql::summary("1 if the value is NULL, else 0."),
             rql::for_numbers([]<class T>(std::optional<T> x) { return !x; }),
             [](std::optional<std::string_view> x) { return !x; })
