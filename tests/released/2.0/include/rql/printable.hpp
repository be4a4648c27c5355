// Users' text, which may hold any bytes, made safe to show.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cwchar>
#include <string>
#include <string_view>

namespace rql {

struct Character {
  std::string_view bytes;
  unsigned code = 0;
  bool valid = false;
};

/// Takes one character of UTF-8 from a text that is not empty, or one byte if no character starts there.
inline Character take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t size = std::max(std::countl_one(lead), 1);
  unsigned code = lead & 0xFFU >> size;
  bool valid = lead < 0x80 || (size >= 2 && size <= std::min<std::size_t>(text.size(), 4));
  for (std::size_t i = 1; valid && i < size; ++i) {
    valid = (text[i] & 0xC0) == 0x80;
    code = code << 6 | (text[i] & 0x3F);
  }
  // A character has only its shortest spelling, and a surrogate is none.
  constexpr unsigned least_code[] = {0, 0, 0x80, 0x800, 0x10000};
  valid = valid && code >= least_code[size] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  const Character next{text.substr(0, valid ? size : 1), valid ? code : lead, valid};
  text.remove_prefix(next.bytes.size());
  return next;
}

namespace detail {

/// Controls, and the characters that hide or reorder the text around them.
constexpr bool is_invisible(unsigned code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0xAD || code == 0x200B || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2060 && code <= 0x206F) || code == 0xFEFF;
}

/// wcwidth() knows characters only in a UTF-8 locale, and the process keeps the "C" one.
[[gnu::visibility("hidden")]] inline std::size_t columns_of(const Character& character) {
  if (character.bytes.size() == 1) return 1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int columns = wcwidth(static_cast<wchar_t>(character.code));
  uselocale(before);
  return columns < 0 ? 1 : columns;
}

} // namespace detail

/// Valid UTF-8 in which control characters, invisible ones and stray bytes are spelt out, as in "\x1b" or "\u{200b}".
/// The characters in `kept` stay as they are.
inline std::string printable(std::string_view text, std::string_view kept = {}) {
  std::string shown;
  while (!text.empty()) {
    const Character next = take_character(text);
    if (next.valid && (!detail::is_invisible(next.code) || kept.find(next.bytes) != std::string_view::npos)) {
      shown += next.bytes;
      continue;
    }
    char digits[8];
    const std::string hex(digits, std::to_chars(digits, digits + sizeof digits, next.code, 16).ptr);
    shown += next.bytes.size() > 1 ? "\\u{" + hex + "}" : (next.code < 16 ? "\\x0" : "\\x") + hex;
  }
  return shown;
}

/// The columns that printable text takes on a terminal.
inline std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += detail::columns_of(take_character(text));
  return width;
}

} // namespace rql
