// What the registries of functions and readers share: names that ignore case, and the lists in descriptors.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rql::host {

inline std::string lower_case(std::string_view name) {
  std::string lower(name);
  for (char& each : lower)
    if (each >= 'A' && each <= 'Z') each += 'a' - 'A';
  return lower;
}

constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool continues_name(char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '$'; }

/// Whether the text is one name token, and not a keyword.
bool is_name(std::string_view text);

/// The items of a list that ends with a null pointer, or that is one.
template <class T>
std::span<const T* const> items_of(const T* const* list) {
  std::size_t count = 0;
  while (list != nullptr && list[count] != nullptr) ++count;
  return {list, count};
}

} // namespace rql::host
