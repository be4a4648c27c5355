// The numbers of a text source. A token must be a number of its type from end to end.
#pragma once

#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include <fast_float/fast_float.h>

namespace rql::input {

/// Reads one to eight digits at once, from the word that ends where they do.
inline bool parse_few_digits(const char* end, std::size_t count, std::int64_t& value) {
  constexpr std::uint64_t each = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, end - 8, 8);
  word = (word ^ '0' * each) & ~std::uint64_t{0} << (64 - 8 * count);
  const bool all_digits = (((word + 0x76 * each) | word) & 0x80 * each) == 0;
  word = (word * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
  word = (word * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
  value = static_cast<std::int64_t>((word * (std::uint64_t{10'000} << 32 | 1)) >> 32);
  return all_digits;
}

/// The token must not be empty, and must come from Tokens, which leaves room to read before it.
template <std::integral T>
bool parse_number(std::string_view token, T& result) {
  const bool negative = std::is_signed_v<T> && token[0] == '-';
  const std::size_t digits = token.size() - (negative | (token[0] == '+'));
  const char* end = token.data() + token.size();
  std::int64_t value = 0;
  if (digits - 1 < 8) [[likely]] {
    if (!parse_few_digits(end, digits, value)) return false;
  } else {
    std::uint32_t magnitude = 0;
    const auto [stop, error] = std::from_chars(end - digits, end, magnitude);
    if (error != std::errc() || stop != end) return false;
    value = magnitude;
  }
  const std::int64_t sign = -std::int64_t{negative};
  value = (value ^ sign) - sign;
  result = static_cast<T>(value);
  return result == value;
}

template <std::floating_point T>
bool parse_number(std::string_view token, T& result) {
  if (token[0] == '+' && !token.starts_with("+-")) token.remove_prefix(1);
  const char* end = token.data() + token.size();
  // A number too small for the type rounds to zero, which some releases of the library also call out of range.
  const auto [stop, error] = fast_float::from_chars(token.data(), end, result);
  return error != std::errc::invalid_argument && stop == end && std::isfinite(result);
}

} // namespace rql::input
