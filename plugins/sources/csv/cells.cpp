#include "cells.hpp"

#include <algorithm>
#include <cstring>

#include <fast_float/fast_float.h>
#include <rql/convert.hpp>
#include <rql/names.hpp>

#include "settings.hpp"

namespace rql::csv {
namespace {

constexpr std::string_view typographic_minus = "\xE2\x88\x92";

std::string_view without_sign(std::string_view cell) {
  if (cell.starts_with(typographic_minus)) return cell.substr(typographic_minus.size());
  return cell.substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
}

/// One to three digits, the mark, and three more.
bool might_be_thousands(std::string_view cell, char sign) {
  const std::string_view digits = without_sign(cell);
  return digits.size() >= 5 && digits.size() <= 7 && digits[digits.size() - 4] == sign && digits.front() != '0' &&
         static_cast<std::size_t>(std::ranges::count_if(digits, is_digit)) == digits.size() - 1;
}

/// Takes out the marks between groups of three digits. Digits that are grouped otherwise stay as they are.
std::string ungrouped(std::string_view written, char decimal) {
  std::string spaced(written);
  for (const std::string_view no_break_space : {"\xC2\xA0", "\xE2\x80\xAF"})
    for (std::size_t at = 0; (at = spaced.find(no_break_space, at)) != std::string::npos;)
      spaced.replace(at, no_break_space.size(), " ");
  const std::string_view digits = spaced;
  const std::string_view whole = digits.substr(0, digits.find(decimal));
  const std::string_view marks = decimal == '.' ? ", '" : ". '";
  std::string plain;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if ((whole.size() - i) % 4 != 0) {
      plain += whole[i];
    } else if (i == 0 || whole[0] == '0' || marks.find(whole[i]) == std::string_view::npos) {
      return std::string(digits);
    }
  }
  return plain.append(digits.substr(whole.size()));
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

/// Allows a plus, a typographic minus, a decimal comma, and the words for 1 and 0.
template <std::floating_point Real>
[[gnu::noinline]] Verdict parse_freely(std::string_view cell, DecimalMark mark, Real& value) {
  if (is_truth_value(cell)) {
    value = cell.size() == 4 ? 1 : 0;
    return Verdict::good;
  }
  const std::string_view digits = without_sign(cell);
  std::string plain(digits.size() == cell.size() || cell.starts_with('+') ? "" : "-");
  plain += mark.is_stated ? ungrouped(digits, mark.sign) : std::string(digits);
  if (mark.is_stated && plain.find(mark.sign == '.' ? ',' : '.') != std::string::npos) return Verdict::not_a_number;
  std::ranges::replace(plain, ',', '.');
  if (digits.starts_with('-') || !parse_plain(plain, value)) return Verdict::not_a_number;
  if (!mark.is_stated &&
      ((mark.sign != ',' && might_be_thousands(cell, ',')) || (mark.sign != '.' && might_be_thousands(cell, '.'))))
    return Verdict::ambiguous;
  return std::isinf(value) && looks_numeric(cell) ? Verdict::out_of_range : Verdict::good;
}

/// Spreadsheets write 12 as 12.0 or 1.2E+01, too.
template <std::integral Whole>
[[gnu::noinline]] Verdict parse_freely(std::string_view cell, DecimalMark mark, Whole& value) {
  double real = 0;
  if (const Verdict verdict = parse_freely(cell, mark, real); verdict != Verdict::good) return verdict;
  if (real != std::trunc(real)) return Verdict::not_whole;
  const std::optional<Whole> whole = convert<Whole>(real);
  value = whole.value_or(0);
  return whole ? Verdict::good : Verdict::out_of_range;
}

/// Whether a cell is a 64-bit whole number, such as a time in nanoseconds, that has lost digits as a DOUBLE.
[[gnu::noinline]] bool was_rounded(std::string_view cell, double value) {
  std::uint64_t whole = 0;
  return parse_plain(without_sign(cell), whole) && static_cast<long double>(whole) != std::abs(value);
}

template <class T>
[[gnu::flatten]] Verdict parse_as(std::string_view cell, DecimalMark mark, void* target) {
  T value{};
  const bool is_plain = parse_plain(cell, value) && (std::integral<T> || (mark.sign == '.' && !std::isinf(value)));
  const Verdict verdict = is_plain ? Verdict::good : parse_freely(cell, mark, value);
  if (verdict != Verdict::good) return verdict;
  std::memcpy(target, &value, sizeof value);
  if constexpr (std::same_as<T, double>)
    if (std::abs(value) >= largest_exact_whole && was_rounded(cell, value)) return Verdict::rounded;
  return verdict;
}

} // namespace

std::vector<std::string_view> split_at_any(std::string_view text, std::string_view joints) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; (at = text.find_first_not_of(joints, at)) < text.size(); at += words.back().size())
    words.push_back(text.substr(at, text.find_first_of(joints, at) - at));
  return words;
}

bool is_among(std::string_view word, std::string_view list) {
  return word.find(' ') == std::string_view::npos && list.find(format(" {} ", word)) != std::string_view::npos;
}

bool is_null(std::string_view cell) {
  if (looks_numeric(cell)) return false;
  return is_null_text(cell) || cell == "N/A" || cell == "#N/A" || cell == "n/a" || cell == "<NA>" || cell == "None" ||
         lower_case(without_sign(cell)) == "nan";
}

bool is_truth_value(std::string_view cell) {
  return cell == "True" || cell == "False" || cell == "TRUE" || cell == "FALSE" || cell == "true" || cell == "false";
}

bool is_placeholder(std::string_view cell) {
  const bool is_spreadsheet_error = cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
  return is_null(cell) || is_spreadsheet_error || cell.find_first_not_of("-?.*") == std::string_view::npos ||
         is_among(lower_case(cell), " n/a #n/a na none ");
}

bool looks_numeric(std::string_view cell) {
  std::string_view digits = without_sign(cell);
  if (digits.starts_with('.') || digits.starts_with(',') || digits.starts_with('(')) digits.remove_prefix(1);
  return !digits.empty() && is_digit(digits.front());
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
  return parse_plain(cell, value) || parse_freely(cell, {}, value) != Verdict::not_a_number;
}

bool shows_decimal_mark(std::string_view cell, char sign) {
  double value = 0;
  return cell.find(sign) != std::string_view::npos && parse_freely(cell, {}, value) == Verdict::good;
}

char decimal_mark_if_grouped(std::string_view cell, DecimalMark mark) {
  for (const char sign : std::string_view(mark.sign == ',' ? ",." : ".,"))
    if (double value = 0; parse_freely(cell, {sign, true}, value) == Verdict::good) return sign;
  return 0;
}

std::string explain(Verdict verdict, Type type, std::string_view cell, DecimalMark mark) {
  if (verdict == Verdict::not_whole)
    return format("is not a whole number, as {} needs\ndeclare the field as DOUBLE", type);
  if (verdict == Verdict::out_of_range) return format("is out of range for {}", type);
  if (verdict == Verdict::rounded)
    return offer("has more digits than a DOUBLE holds\nas a column of times it is exact, and needs no field",
                 {{"to round it", "round = true"}});
  if (verdict == Verdict::ambiguous)
    return offer("is ambiguous: its mark may be decimal or may set off thousands",
                 {{"if a point is decimal", "decimal = '.'"}, {"if a comma is", "decimal = ','"}});
  if (const char sign = decimal_mark_if_grouped(cell, mark))
    return offer("is not a number", {{"if it sets off thousands", format("decimal = '{}'", sign)}});
  if (looks_numeric(cell) || cell.size() > 20 || cell.find_first_of(",\"\r\n") != std::string_view::npos)
    return "is not a number\nwrite numbers with their sign in front and without units, or declare the field as a "
           "STRING";
  return offer("is not a number", {{"if it stands for a missing value", "missing = " + string_literal(cell)}});
}

std::string quoted(std::string_view cell) {
  constexpr std::size_t longest = 60;
  std::size_t length = std::min({cell.size(), cell.find_first_of(std::string_view("\r\n\0", 3)), longest});
  while (length > 0 && length < cell.size() && (cell[length] & 0xC0) == 0x80) --length;
  return format("'{}{}'", cell.substr(0, length), length < cell.size() ? "..." : "");
}

} // namespace rql::csv
