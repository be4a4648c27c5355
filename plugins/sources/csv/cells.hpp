// What the text of one cell means.
#pragma once

#include <string>
#include <string_view>

#include <rql/types.hpp>

namespace rql::csv {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether a word is one of a list, in which each has a space on either side.
bool is_among(std::string_view word, std::string_view list);

/// Whether a cell without quotes is NULL even in a STRING.
inline bool is_null_text(std::string_view cell) {
  return cell.empty() || cell == "NA" || cell == "NULL" || cell == "null" || cell == "Null";
}

/// Whether a cell is NULL where a number belongs.
bool is_null(std::string_view cell);

/// What spreadsheets and people write for a value that they lack, such as "#DIV/0!", "n/a" or "--".
bool is_placeholder(std::string_view cell);

/// Whether a cell starts as a number does, which a date or a damaged number does too, and a column's name does not.
bool looks_numeric(std::string_view cell);

/// Which marks are known to be decimal. That settles 1,234 and 1.234, where the mark might also set off thousands.
struct DecimalMarks {
  bool point = false;
  bool comma = false;
  /// Whether the user said which, so that the other can only set off thousands.
  bool is_stated = false;

  /// Takes note of a cell whose mark can only be decimal.
  void learn_from(std::string_view cell);
};

enum class Verdict { good, not_a_number, not_whole, out_of_range, ambiguous, rounded };

/// Past this, a DOUBLE cannot hold every whole number.
inline constexpr double largest_exact_whole = 0x1p53;

/// Stores a number at `value`, but only if the verdict is good or rounded.
using NumberParser = Verdict (*)(std::string_view cell, DecimalMarks marks, void* value);

/// Null for a STRING.
NumberParser parser_of(Type type);

bool is_number(std::string_view cell);

/// The decimal mark under which a cell is a number with its thousands set off, or 0.
char decimal_mark_if_grouped(std::string_view cell, DecimalMarks marks);

/// Why a cell was refused, to follow "which".
std::string explain(Verdict verdict, Type type, std::string_view cell, DecimalMarks marks);

/// The cell in quotes, short and on one line.
std::string quoted(std::string_view cell);

} // namespace rql::csv
