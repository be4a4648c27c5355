// Reading a decimal exactly.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include <rql/fraction.hpp>

namespace rql {

/// The value of a well-formed literal such as 12, -0.1 or 2.5e-3. Empty if a term would have more than 36 digits.
inline std::optional<Fraction> exact_value(std::string_view literal) {
  constexpr std::int64_t most_digits = 36;
  const bool is_negative = literal.starts_with('-');
  if (is_negative) literal.remove_prefix(1);
  const std::size_t letter = std::min(literal.find_first_of("eE"), literal.size());
  std::string digits(literal.substr(0, letter));
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return Fraction(0);
  const std::size_t end = digits.find_last_not_of('0') + 1;

  std::string_view written = letter < literal.size() ? literal.substr(letter + 1) : "0";
  if (written.starts_with('+')) written.remove_prefix(1);
  std::int32_t exponent = 0;
  if (std::from_chars(written.data(), written.data() + written.size(), exponent).ec != std::errc()) return std::nullopt;
  const std::int64_t scale = exponent + static_cast<std::int64_t>(point) - static_cast<std::int64_t>(end);
  if (static_cast<std::int64_t>(end - first) + std::max<std::int64_t>(scale, 0) > most_digits || -scale > most_digits)
    return std::nullopt;

  Fraction::Term significand = 0;
  for (std::size_t i = first; i < end; ++i) significand = significand * 10 + (digits[i] - '0');
  if (is_negative) significand = -significand;
  Fraction::Term power = 1;
  for (std::int64_t i = 0; i < std::abs(scale); ++i) power *= 10;
  return scale >= 0 ? Fraction(significand * power) : Fraction(significand, power);
}

} // namespace rql
