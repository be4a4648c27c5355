// to_string(x) and to_string(x : N): x as text, in a field of 32 bytes or of N.
#include <rql/convert.hpp>
#include <rql/function.hpp>

RQL_FUNCTION(to_string, rql::arguments("x"), rql::summary("Converts to STRING."), rql::alias("str"), rql::takes_width(),
             rql::result_width(rql::default_string_length), rql::for_numbers([](auto x) { return rql::to_text(x); }),
             [](std::string_view text) { return text; })
