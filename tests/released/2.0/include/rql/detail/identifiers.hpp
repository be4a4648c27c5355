// What the language takes for a name.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace rql::detail {

constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool continues_name(char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '$'; }
constexpr char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// A keyword is all upper or all lower case; a type is upper case or capitalised.
inline bool is_reserved(std::string_view text) {
  constexpr std::string_view keywords =
      " select stream from declare file retention storage rotation substrat rule on when do dump to system disposable "
      "oneshot hold volatile persistent default and or not min max avg sumc memory direct posix posixshd generic "
      "device textsource ";
  constexpr std::string_view types = " byte char integer uint float double string ";
  std::string lower(text);
  for (char& each : lower) each = lower_letter(each);
  const auto is_among = [&](std::string_view words) { return words.find(" " + lower + " ") != std::string::npos; };
  const bool is_upper = std::none_of(text.begin(), text.end(), [](char c) { return c >= 'a' && c <= 'z'; });
  if (is_among(keywords)) return is_upper || text == lower;
  return is_among(types) && text != lower && (is_upper || lower.ends_with(text.substr(1)));
}

/// Whether the text is one name token, and not a keyword.
inline bool is_name(std::string_view text) {
  return !text.empty() && is_letter(text.front()) && std::all_of(text.begin(), text.end(), continues_name) &&
         !is_reserved(text);
}

} // namespace rql::detail
