// Enough of UTF-8 to cut and measure text without splitting a character.
#pragma once

#include <algorithm>
#include <string_view>

namespace rql {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_utf8(std::string_view text);

constexpr bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

/// The start of the character that holds the byte at `offset`.
constexpr std::size_t character_start(std::string_view text, std::size_t offset) {
  for (int back = 0; back < 3 && offset > 0 && offset < text.size() && !starts_character(text[offset]); ++back)
    --offset;
  return offset;
}

constexpr std::size_t character_count(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

} // namespace rql
