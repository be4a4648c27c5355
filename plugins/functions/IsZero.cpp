// IsZero(x): 1 if the number is zero, else 0.
#include <rql/function.hpp>

RQL_FUNCTION(IsZero, rql::arguments("x"), rql::summary("1 if the number is zero, else 0."),
             rql::for_numbers([]<class T>(T x) { return x == T{}; }))
