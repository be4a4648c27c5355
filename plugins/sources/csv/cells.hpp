// What the text of one cell means.
#pragma once

#include <string>
#include <string_view>

#include <rql/types.hpp>

namespace rql::csv {

inline bool is_null(std::string_view cell) {
  return cell.empty() || cell == "NA" || cell == "NULL" || cell == "null" || cell == "Null";
}

/// Whether a cell starts as a number does, which a date or a damaged number does too, and a column's name does not.
bool looks_numeric(std::string_view cell);

/// Which marks are known to be decimal. That settles 1,234 and 1.234, where the mark might also set off thousands.
struct DecimalMarks {
  bool point = false;
  bool comma = false;

  /// Takes note of a cell whose mark can only be decimal.
  void learn_from(std::string_view cell);
};

enum class Verdict { good, not_a_number, not_whole, out_of_range, ambiguous };

/// Stores a number at `value`, but only if the verdict is good.
using NumberParser = Verdict (*)(std::string_view cell, DecimalMarks marks, void* value);

/// Null for a STRING.
NumberParser parser_of(Type type);

bool is_number(std::string_view cell);

/// Why a cell was refused, to follow "which".
std::string explain(Verdict verdict, Type type);

/// The cell in quotes, short and on one line.
std::string quoted(std::string_view cell);

} // namespace rql::csv
