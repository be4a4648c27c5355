// Users' text, which may hold any bytes, made safe to show.
#pragma once

#include <string>
#include <string_view>

namespace rql::present {

/// Valid UTF-8 in which control characters, invisible ones and stray bytes are spelt out, as in "\x1b" or "\u{200b}".
/// The characters in `kept` stay as they are.
std::string printable(std::string_view text, std::string_view kept = {});

/// The columns that printable text takes on a terminal.
std::size_t display_width(std::string_view text);

} // namespace rql::present
