// A small stand-in for std::format, which not every supported compiler has.
#pragma once

#include <charconv>
#include <string>
#include <string_view>
#include <type_traits>

namespace rql {
namespace detail {

template <class T>
void append_to(std::string& out, const T& value) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    out += std::string_view(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_same_v<T, char>) {
    out += value;
  } else if constexpr (std::is_arithmetic_v<T>) {
    char digits[32];
    out.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
  } else if constexpr (std::is_enum_v<T>) {
    out += name_of(value);
  } else {
    out += value.to_string();
  }
}

template <class T>
void fill_next(std::string& out, std::string_view& pattern, const T& value) {
  const std::size_t hole = pattern.find("{}");
  out += pattern.substr(0, hole);
  append_to(out, value);
  pattern.remove_prefix(hole == std::string_view::npos ? pattern.size() : hole + 2);
}

} // namespace detail

/// Fills each {} with the next value: text, a number, a Fraction, or a Type, Aggregate or Profile.
/// It is an object, so that a call with a standard string among its arguments does not also find std::format.
[[gnu::visibility("hidden")]] inline constexpr auto format = [](std::string_view pattern,
                                                                const auto&... values) -> std::string {
  std::string out;
  (detail::fill_next(out, pattern, values), ...);
  return out.append(pattern);
};

} // namespace rql
