// clamp(x, low, high): x, limited to a range. The result is an INTEGER if all three are, and a DOUBLE otherwise.
#include <algorithm>

#include <rql/function.hpp>

RQL_FUNCTION(clamp, rql::summary("Limits a number to a range."),
             rql::for_types<std::int32_t, double>([]<class T>(T x, T low, T high) {
               return std::min(std::max(x, low), high);
             }))
