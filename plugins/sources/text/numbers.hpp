// The numbers of a text source. A token must be a number of its type from end to end.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

#include <fast_float/fast_float.h>

namespace rql::text {

namespace detail {

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// Eight characters, with each digit turned into its value.
inline std::uint64_t load_digits(const char* text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word ^ '0' * each_byte;
}

/// Its lowest bit is in the first byte that is no digit.
constexpr std::uint64_t non_digits(std::uint64_t word) { return ((word + 0x76 * each_byte) | word) & 0x80 * each_byte; }

constexpr std::uint64_t last_bytes(std::uint64_t word, std::size_t count) {
  return word & ~std::uint64_t{0} << (64 - 8 * count);
}

/// Joins eight digits in three multiplications: into pairs, then fours, then one number.
constexpr std::int64_t join_digits(std::uint64_t word) {
  word = (word * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
  word = (word * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
  return static_cast<std::int64_t>((word * (std::uint64_t{10'000} << 32 | 1)) >> 32);
}

/// Any number of digits, of which nearly all must be leading zeros. Gives -1 for anything else.
[[gnu::cold]] inline std::int64_t parse_padded(const char* start, const char* end) {
  std::uint32_t value = 0;
  const auto [stop, error] = std::from_chars(start, end, value);
  return error == std::errc() && stop == end ? std::int64_t{value} : -1;
}

/// 1 for "+", -1 for "-" and otherwise 0. A table, because the signs of a signal would defeat branch prediction.
inline std::int64_t sign_of(char first) {
  static constexpr auto signs = [] {
    std::array<std::int8_t, 256> table{};
    table['+'] = 1;
    table['-'] = -1;
    return table;
  }();
  return signs[static_cast<unsigned char>(first)];
}

/// Reads the usual form of a measurement, up to seven digits, a point and up to eight more. Both terms of the division
/// are exact, so its one rounding is the right one. Gives false for any other token.
template <std::floating_point T>
[[gnu::always_inline]] inline bool parse_short_decimal(std::string_view token, T& result) {
  static constexpr std::array<std::int64_t, 9> powers{1,       10,        100,        1'000,      10'000,
                                                      100'000, 1'000'000, 10'000'000, 100'000'000};
  const std::int64_t sign = sign_of(token[0]);
  token.remove_prefix(sign & 1);
  const std::uint64_t start = load_digits(token.data());
  const std::size_t whole = std::countr_zero(non_digits(start) | std::uint64_t{1} << 63) / 8;
  const std::size_t decimals = token.size() - whole - 1;
  if (whole == 0 || decimals - 1 >= 8 || token[whole] != '.') return false;
  const std::uint64_t end = last_bytes(load_digits(token.data() + token.size() - 8), decimals);
  const std::int64_t digits = join_digits(start << (64 - 8 * whole)) * powers[decimals] + join_digits(end);
  if (non_digits(end) != 0 || digits >> std::numeric_limits<T>::digits != 0) return false;
  result = static_cast<T>(digits) / static_cast<T>(powers[decimals] * (sign | 1));
  return true;
}

} // namespace detail

/// The token must not be empty, and must come from Tokens, which leaves room to read around it.
template <std::integral T>
[[gnu::always_inline]] inline bool parse_number(std::string_view token, T& result) {
  const std::int64_t sign = detail::sign_of(token[0]);
  const std::size_t digits = token.size() - (sign & 1);
  const char* end = token.data() + token.size();
  std::int64_t value = 0;
  if (digits - 1 < 8) [[likely]] {
    const std::uint64_t word = detail::last_bytes(detail::load_digits(end - 8), digits);
    if (detail::non_digits(word) != 0) return false;
    value = detail::join_digits(word);
  } else if (digits - 9 < 8) {
    const std::uint64_t high = detail::last_bytes(detail::load_digits(end - 16), digits - 8);
    const std::uint64_t low = detail::load_digits(end - 8);
    if ((detail::non_digits(high) | detail::non_digits(low)) != 0) return false;
    value = detail::join_digits(high) * 100'000'000 + detail::join_digits(low);
  } else if (value = detail::parse_padded(end - digits, end); value < 0) {
    return false;
  }
  value *= sign | 1;
  result = static_cast<T>(value);
  return result == value && (std::is_signed_v<T> || sign >= 0);
}

template <std::floating_point T>
[[gnu::always_inline]] inline bool parse_number(std::string_view token, T& result) {
  if (detail::parse_short_decimal(token, result)) return true;
  const std::int64_t sign = detail::sign_of(token[0]);
  token.remove_prefix(sign & 1);
  const char* end = token.data() + token.size();
  // A number too small for the type rounds to zero, which some releases of the library also call out of range.
  const auto [stop, error] = fast_float::from_chars(token.data(), end, result);
  result *= static_cast<T>(sign | 1);
  return error != std::errc::invalid_argument && stop == end && std::isfinite(result) && token[0] != '-';
}

} // namespace rql::text
