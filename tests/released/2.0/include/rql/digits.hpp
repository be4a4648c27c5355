// Numbers in decimal, eight digits at a time, for writers of text. Each function writes at `out` and gives the end.
//
// std::to_chars branches on the sign and on the length, and the samples of a signal make both unpredictable. These
// functions may write up to eight bytes beyond the end that they give.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace rql {
namespace detail {

inline constexpr std::uint64_t ten_to_8 = 100'000'000;

/// Those that wrap around are only ever multiplied by 0.
[[gnu::visibility("hidden")]] inline constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 24> table{1};
  for (std::size_t i = 1; i < table.size(); ++i) table[i] = 10 * table[i - 1];
  return table;
}();

/// The digits of a number below 10^8, one to a byte, with the leading one in the lowest.
constexpr std::uint64_t eight_digits(std::uint32_t number) {
  // Each step halves the lanes, dividing them all at once by multiplying with a reciprocal.
  const std::uint64_t fours = number / 10'000 | std::uint64_t{number % 10'000} << 32;
  const std::uint64_t hundreds = fours * 10'486 >> 20 & 0x0000'007F'0000'007F;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = twos * 103 >> 10 & 0x000F'000F'000F'000F;
  return tens | (twos - 10 * tens) << 8;
}

/// Leaves out the first `skipped` digits, which may be all.
inline char* put_digits(char* out, std::uint64_t digits, int skipped) {
  const std::uint64_t text = (digits | 0x3030'3030'3030'3030) >> 8 * (skipped & 7);
  std::memcpy(out, &text, sizeof text);
  return out + 8 - skipped;
}

inline char* put_short(char* out, std::uint32_t number) {
  const std::uint64_t digits = eight_digits(number);
  return put_digits(out, digits, std::countr_zero(digits | std::uint64_t{1} << 56) / 8);
}

/// Exactly `width` digits, up to 24, of a number below 10^17.
inline char* put_padded(char* out, std::uint64_t number, int width) {
  if (width <= 8) return put_digits(out, eight_digits(number), 8 - width);
  out = put_digits(out, number / ten_to_8 / ten_to_8 << 56, std::min(24 - width, 8));
  out = put_digits(out, eight_digits(number / ten_to_8 % ten_to_8), std::max(16 - width, 0));
  return put_digits(out, eight_digits(number % ten_to_8), 0);
}

} // namespace detail

[[gnu::always_inline]] inline char* put_unsigned(char* out, std::uint64_t number) {
  using namespace detail;
  if (number < ten_to_8) return put_short(out, number);
  const std::uint64_t high = number / ten_to_8;
  out = high < ten_to_8 ? put_short(out, high)
                        : put_digits(put_short(out, high / ten_to_8), eight_digits(high % ten_to_8), 0);
  return put_digits(out, eight_digits(number % ten_to_8), 0);
}

[[gnu::always_inline]] inline char* put_signed(char* out, std::int32_t number) {
  *out = '-';
  const std::int64_t wide = number;
  return put_unsigned(out + (wide < 0), wide < 0 ? -wide : wide);
}

/// Writes `significand` times ten to the `exponent` without an exponent. `whole` is its whole part. The significand has
/// at most 17 digits, and the exponent lies between -23 and 16.
inline char* put_decimal(char* out, std::uint64_t whole, std::uint64_t significand, int exponent) {
  if (exponent >= 0) return std::fill_n(put_unsigned(out, significand), exponent, '0');
  out = put_unsigned(out, whole);
  *out = '.';
  return detail::put_padded(out + 1, significand - whole * detail::powers_of_ten[-exponent], -exponent);
}

} // namespace rql
