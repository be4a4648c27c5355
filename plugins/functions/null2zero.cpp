// null2zero(x): x, or for NULL the zero of its type.
#include <rql/function.hpp>

RQL_FUNCTION(null2zero, rql::arguments("x"), rql::summary("The value, or zero in place of NULL."), rql::keeps_width(),
             rql::for_numbers([]<class T>(std::optional<T> x) { return x.value_or(T{}); }),
             [](std::optional<std::string_view> x) { return x.value_or("0"); })
