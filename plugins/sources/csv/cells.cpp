#include "cells.hpp"

#include <algorithm>
#include <cstring>

#include <fast_float/fast_float.h>
#include <rql/convert.hpp>
#include <rql/format.hpp>

namespace rql::csv {
namespace {

constexpr std::string_view typographic_minus = "\xE2\x88\x92";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view without_sign(std::string_view cell) {
  if (cell.starts_with(typographic_minus)) return cell.substr(typographic_minus.size());
  return cell.substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
}

/// One to three digits, the mark, and three more.
bool might_be_thousands(std::string_view cell, char mark) {
  const std::string_view digits = without_sign(cell);
  return digits.size() >= 5 && digits.size() <= 7 && digits[digits.size() - 4] == mark && digits.front() != '0' &&
         static_cast<std::size_t>(std::ranges::count_if(digits, is_digit)) == digits.size() - 1;
}

/// Whether the whole cell is a number as C writes it.
template <class T>
bool parse_plain(std::string_view cell, T& value) {
  const char* const last = cell.data() + cell.size();
  const auto is_whole_cell = [&](auto result) { return result.ec == std::errc{} && result.ptr == last; };
  if constexpr (std::integral<T>) {
    return is_whole_cell(std::from_chars(cell.data(), last, value));
  } else {
    return is_whole_cell(fast_float::from_chars(cell.data(), last, value));
  }
}

/// Allows a plus, a typographic minus and a decimal comma.
template <std::floating_point Real>
[[gnu::noinline]] Verdict parse_freely(std::string_view cell, DecimalMarks marks, Real& value) {
  const std::string_view digits = without_sign(cell);
  std::string plain(digits.size() == cell.size() || cell.starts_with('+') ? "" : "-");
  std::ranges::replace(plain.append(digits), ',', '.');
  if (digits.starts_with('-') || !parse_plain(plain, value)) return Verdict::not_a_number;
  if ((!marks.comma && might_be_thousands(cell, ',')) || (!marks.point && might_be_thousands(cell, '.')))
    return Verdict::ambiguous;
  return std::isinf(value) && looks_numeric(cell) ? Verdict::out_of_range : Verdict::good;
}

/// Spreadsheets write 12 as 12.0 or 1.2E+01, too.
template <std::integral Whole>
[[gnu::noinline]] Verdict parse_freely(std::string_view cell, DecimalMarks marks, Whole& value) {
  double real = 0;
  if (const Verdict verdict = parse_freely(cell, marks, real); verdict != Verdict::good) return verdict;
  if (real != std::trunc(real)) return Verdict::not_whole;
  const std::optional<Whole> whole = convert<Whole>(real);
  value = whole.value_or(0);
  return whole ? Verdict::good : Verdict::out_of_range;
}

template <class T>
[[gnu::flatten]] Verdict parse_as(std::string_view cell, DecimalMarks marks, void* target) {
  T value{};
  const bool is_plain = parse_plain(cell, value) && (std::integral<T> || (marks.point && !std::isinf(value)));
  const Verdict verdict = is_plain ? Verdict::good : parse_freely(cell, marks, value);
  if (verdict == Verdict::good) std::memcpy(target, &value, sizeof value);
  return verdict;
}

} // namespace

bool looks_numeric(std::string_view cell) {
  std::string_view digits = without_sign(cell);
  if (digits.starts_with('.') || digits.starts_with(',') || digits.starts_with('(')) digits.remove_prefix(1);
  return !digits.empty() && is_digit(digits.front());
}

void DecimalMarks::learn_from(std::string_view cell) {
  double value = 0;
  if (parse_freely(cell, {}, value) != Verdict::good) return;
  point |= cell.find('.') != std::string_view::npos;
  comma |= cell.find(',') != std::string_view::npos;
}

NumberParser parser_of(Type type) {
  switch (type) {
  case Type::byte: return parse_as<std::uint8_t>;
  case Type::integer: return parse_as<std::int32_t>;
  case Type::uint: return parse_as<std::uint32_t>;
  case Type::float32: return parse_as<float>;
  case Type::float64: return parse_as<double>;
  default: return nullptr;
  }
}

bool is_number(std::string_view cell) {
  double value = 0;
  return parse_freely(cell, {}, value) != Verdict::not_a_number;
}

std::string explain(Verdict verdict, Type type) {
  switch (verdict) {
  case Verdict::not_whole: return format("is not a whole number, as {} needs\ndeclare the field as DOUBLE", type);
  case Verdict::out_of_range: return format("is out of range for {}", type);
  case Verdict::ambiguous:
    return "is ambiguous: its mark may be decimal or may set off thousands\n"
           "save the file with decimal points and no thousands separators";
  default:
    return "is not a number\nwrite numbers without units or thousands separators, and a missing one as an empty cell, "
           "NA or NULL";
  }
}

std::string quoted(std::string_view cell) {
  constexpr std::size_t longest = 60;
  std::size_t length = std::min({cell.size(), cell.find_first_of("\r\n"), longest});
  while (length > 0 && length < cell.size() && (cell[length] & 0xC0) == 0x80) --length;
  return format("'{}{}'", cell.substr(0, length), length < cell.size() ? "..." : "");
}

} // namespace rql::csv
