// Length(s): the bytes in a text, not the width of its field.
#include <rql/function.hpp>

RQL_FUNCTION(Length, rql::arguments("text"), rql::summary("The number of bytes in a text."),
             [](std::string_view text) { return static_cast<std::int32_t>(text.size()); })
