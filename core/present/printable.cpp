#include "core/present/printable.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>

#include <fmt/core.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace rql::present {
namespace {

struct Character {
  std::string_view bytes;
  unsigned code = 0;
  bool valid = false;
};

/// Takes one character, or one byte if no character starts there.
Character take_character(std::string_view& text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  Character next;
  next.valid = rapidjson::UTF8<>::Decode(stream, &next.code);
  next.bytes = text.substr(0, next.valid ? stream.Tell() : 1);
  text.remove_prefix(next.bytes.size());
  return next;
}

/// Controls, and the characters that hide or reorder the text around them.
bool is_invisible(unsigned code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0xAD || code == 0x200B || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2060 && code <= 0x206F) || code == 0xFEFF;
}

/// wcwidth() knows characters only in a UTF-8 locale, and the process keeps the "C" one.
std::size_t columns_of(unsigned code) {
  if (code < 0x80) return 1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int columns = wcwidth(static_cast<wchar_t>(code));
  uselocale(before);
  return columns < 0 ? 1 : columns;
}

} // namespace

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const Character next = take_character(text);
    if (next.valid && (!is_invisible(next.code) || kept.find(next.bytes) != std::string_view::npos)) {
      shown += next.bytes;
    } else if (next.bytes.size() == 1) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(next.bytes.front()));
    } else {
      shown += fmt::format("\\u{{{:x}}}", next.code);
    }
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += columns_of(take_character(text).code);
  return width;
}

} // namespace rql::present
