// The language's conversions, shared by the engine and by functions. An empty result is NULL.
#pragma once

#include <charconv>
#include <cmath>
#include <concepts>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rql/types.hpp>

namespace rql {
namespace detail {

template <class T>
concept Number = std::integral<T> || std::floating_point<T> || std::same_as<T, Rational>;

} // namespace detail

/// To a whole type: truncates, and gives NULL outside the range. To FLOAT or DOUBLE: rounds to nearest.
template <detail::Number To, detail::Number From>
constexpr std::optional<To> convert(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (std::same_as<From, Rational> && std::integral<To>) {
    return convert<To>(value.numerator / value.denominator);
  } else if constexpr (std::same_as<From, Rational>) {
    // A DOUBLE holds both terms exactly, so only a FLOAT can tell whether they are the lowest.
    const Rational terms = std::same_as<To, float> ? value.reduced() : value;
    return static_cast<To>(terms.numerator) / static_cast<To>(terms.denominator);
  } else if constexpr (std::same_as<To, Rational>) {
    static_assert(std::integral<From>, "the language never converts FLOAT or DOUBLE to RATIONAL");
    if (!std::in_range<std::int32_t>(value)) return std::nullopt;
    return Rational{static_cast<std::int32_t>(value), 1};
  } else if constexpr (std::floating_point<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::integral<From>) {
    if (!std::in_range<To>(value)) return std::nullopt;
    return static_cast<To>(value);
  } else {
    constexpr double below = static_cast<double>(std::numeric_limits<To>::min()) - 1;
    constexpr double above = static_cast<double>(std::numeric_limits<To>::max()) + 1;
    if (value > below && value < above) return static_cast<To>(value);
    return std::nullopt;
  }
}

/// The number that a text starts with. No blank or leading + is skipped. A FLOAT is read as a DOUBLE first.
template <detail::Number To>
std::optional<To> convert(std::string_view text) {
  std::conditional_t<std::floating_point<To>, double, To> value{};
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return std::nullopt;
  return static_cast<To>(value);
}

/// A number as a STRING: decimal digits, "n/d", or six places after the point.
template <detail::Number From>
std::string to_text(From value) {
  if constexpr (std::same_as<From, Rational>) {
    const Rational terms = value.reduced();
    return std::to_string(terms.numerator) + "/" + std::to_string(terms.denominator);
  } else if constexpr (std::integral<From>) {
    return std::to_string(value);
  } else {
    if (std::isnan(value)) return "nan";
    char text[std::numeric_limits<From>::max_exponent10 + 10];
    return {text, std::to_chars(text, text + sizeof text, value, std::chars_format::fixed, 6).ptr};
  }
}

} // namespace rql
