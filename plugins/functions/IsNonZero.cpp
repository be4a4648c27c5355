// IsNonZero(x): 0 if the number is zero, else 1.
#include <rql/function.hpp>

RQL_FUNCTION(IsNonZero, rql::arguments("x"), rql::summary("0 if the number is zero, else 1."),
             rql::for_numbers([]<class T>(T x) { return x != T{}; }))
