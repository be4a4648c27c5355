// to_double(x): the DOUBLE nearest to x, or to the number that a text starts with.
#include <rql/convert.hpp>
#include <rql/function.hpp>

RQL_FUNCTION(to_double, rql::arguments("x"), rql::summary("Converts to DOUBLE."), rql::alias("real"),
             rql::for_numbers([](auto x) { return *rql::convert<double>(x); }),
             [](std::string_view text) { return rql::convert<double>(text); })
