// The options of a declaration's WITH clause. Each says what would otherwise be guessed.
#pragma once

#include <rql/source_file.hpp>

#include "times.hpp"

namespace rql::csv {

std::vector<Option> declared_options();

/// What becomes of a row with a bad value or the wrong number of cells.
enum class BadRows { report, stop, null, skip };

struct Settings {
  /// Throws SourceError.
  explicit Settings(const SourceFile& file);

  /// Whether the option `missing` lists a cell. A column of numbers has marks, and there -999 also stands for -999.0.
  bool is_missing(std::string_view cell, std::optional<DecimalMarks> marks) const;

  std::optional<char> separator;
  bool has_quotes = true;
  std::optional<bool> has_header;
  std::int64_t skipped_lines = 0;
  std::optional<std::int64_t> rows_of_units;
  std::optional<char> decimal_mark;
  std::vector<std::string> missing;
  std::vector<double> missing_numbers;
  BadRows bad_rows = BadRows::report;
  std::optional<std::string> time_column;
  DateOrder dates = DateOrder::unknown;
  /// In seconds, as is the next.
  std::optional<double> time_unit;
  std::optional<double> longest_gap;
};

} // namespace rql::csv
