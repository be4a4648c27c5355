// Letter case, and field names for columns that a file has labelled freely.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace rql {
namespace detail {

constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool continues_name(char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '$'; }
constexpr char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

} // namespace detail

/// Changes ASCII letters only, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& each : lower) each = detail::lower_letter(each);
  return lower;
}

namespace detail {

/// A keyword is all upper or all lower case; a type is upper case or capitalised.
inline bool is_reserved(std::string_view text) {
  constexpr std::string_view keywords =
      " select stream from declare file retention storage rotation substrat rule on when do dump to system disposable "
      "oneshot hold volatile persistent default and or not min max avg sumc memory direct posix posixshd generic "
      "device textsource ";
  constexpr std::string_view types = " byte char integer uint float double string ";
  const std::string lower = lower_case(text);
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

/// The name nearest to a label: Lead_II_mV for "Lead II (mV)". One that starts with no letter gets the prefix.
inline std::string name_for(std::string_view label, std::string_view prefix) {
  if (is_name(label)) return std::string(label);
  std::string name;
  for (const char each : label) {
    if (continues_name(each)) {
      name += each;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty() || !is_letter(name.front())) name = std::string(prefix) + (name.empty() ? "" : "_") + name;
  return is_name(name) ? name : name + '_';
}

} // namespace detail

/// The field names that `rql declare` gives to columns. Those that would be equal, in any case, get their position.
inline std::vector<std::string> field_names(const std::vector<std::string>& labels) {
  std::vector<std::string> names;
  std::map<std::string, std::size_t> uses;
  for (const std::string& label : labels) ++uses[lower_case(names.emplace_back(detail::name_for(label, "column")))];
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (uses[lower_case(names[i])] == 1 && (names[i] != "column" || labels[i] == "column")) continue;
    do names[i] += "_" + std::to_string(i + 1);
    while (!uses.emplace(lower_case(names[i]), 1).second);
  }
  return names;
}

} // namespace rql
