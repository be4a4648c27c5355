// What the text of one cell means.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <rql/types.hpp>

namespace rql::csv {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }

std::vector<std::string_view> split_at_any(std::string_view text, std::string_view joints);

/// Appends the digits at `at` to a number, which wraps if they are too many, and gives their end. Some other character
/// must follow them.
[[gnu::always_inline]] inline const char* add_digits(const char* at, std::uint64_t& number) {
  for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - '0') < 10; ++at) number = 10 * number + digit;
  return at;
}

inline constexpr std::array powers_of_ten{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                          1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/// Whether a word is one of a list, in which each has a space on either side.
bool is_among(std::string_view word, std::string_view list);

/// Whether a cell without quotes is NULL even in a STRING.
inline bool is_null_text(std::string_view cell) {
  return cell.empty() || cell == "NA" || cell == "NULL" || cell == "null" || cell == "Null";
}

/// Whether a cell is NULL where a number belongs.
bool is_null(std::string_view cell);

/// Whether a cell is true or false, as pandas, R, Polars and spreadsheets write them. As a number it is 1 or 0.
bool is_truth_value(std::string_view cell);

/// What spreadsheets and people write for a value that they lack, such as "#DIV/0!", "n/a" or "--".
bool is_placeholder(std::string_view cell);

/// Whether a cell starts as a number does, which a date or a damaged number does too, and a column's name does not.
bool looks_numeric(std::string_view cell);

/// Knowing the decimal mark settles 1,234 and 1.234, where it might also set off thousands.
struct DecimalMark {
  /// A point, a comma, or 0 if it is not known.
  char sign = 0;
  /// Whether the user said which, so that the other can only set off thousands.
  bool is_stated = false;
};

enum class Verdict { good, not_a_number, not_whole, out_of_range, ambiguous, rounded };

/// Past this, a DOUBLE cannot hold every whole number.
inline constexpr double largest_exact_whole = 0x1p53;

/// Stores a number at `value`, but only if the verdict is good or rounded.
using NumberParser = Verdict (*)(std::string_view cell, DecimalMark mark, void* value);

/// Null for a STRING.
NumberParser parser_of(Type type);

bool is_number(std::string_view cell);

/// Whether a cell is a number in which this mark can only be decimal.
bool shows_decimal_mark(std::string_view cell, char sign);

/// The decimal mark under which a cell is a number with its thousands set off, or 0.
char decimal_mark_if_grouped(std::string_view cell, DecimalMark mark);

/// Why a cell was refused, to follow "which".
std::string explain(Verdict verdict, Type type, std::string_view cell, DecimalMark mark);

/// The cell in quotes, short and on one line.
std::string quoted(std::string_view cell);

} // namespace rql::csv
