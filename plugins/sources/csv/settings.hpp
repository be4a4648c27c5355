// What a declaration says of its file. Each option of its WITH clause states what the file might leave open.
#pragma once

#include <set>

#include <rql/fraction.hpp>
#include <rql/source_file.hpp>

#include "text_file.hpp"
#include "times.hpp"

namespace rql::csv {

std::vector<Option> declared_options();

/// One way to read a file, and the options that choose it.
struct Reading {
  std::string when;
  std::string options;
};

/// The problem, and a WITH clause for each reading that remains.
std::string offer(std::string problem, const std::vector<Reading>& readings);

/// The one way in which the reader stops where an option would let it go on.
[[noreturn]] inline void stop(std::string problem, const std::vector<Reading>& readings, const FilePosition& at = {}) {
  throw SourceError(offer(std::move(problem), readings), at);
}

inline Reading by_position() { return {"to go by the rows' positions alone", "time = false"}; }
inline Reading with_format() { return {"say how times are written, as in", "time_format = '%d.%m.%Y %H:%M'"}; }

/// What becomes of a row with a bad value or the wrong number of cells.
enum class BadRows { report, stop, null, skip };

/// What becomes of rows that have one index and different values.
enum class Duplicates { stop, first, last, mean };

struct Settings {
  /// Throws SourceError.
  explicit Settings(const SourceFile& source);

  void declare(std::vector<SourceSlot> declared);
  std::size_t record_bytes() const { return offsets.back(); }

  /// Whether the option `missing` lists a cell. A column of numbers has a mark, and there -999 also stands for -999.0.
  bool is_missing(std::string_view cell, std::optional<DecimalMark> mark) const;

  /// The seconds by which time may leap from one row to the next.
  double longest_leap() const;

  bool is_live;
  bool is_port;
  /// Null if the source is live.
  std::shared_ptr<const TextFile> file;
  /// There are none, and the interval is 0, while a declaration is being written.
  std::vector<SourceSlot> slots;
  /// Their names, in lower case.
  std::multiset<std::string> names;
  /// Where each slot starts in a record, and where the last ends.
  std::vector<std::size_t> offsets;
  Fraction interval;

  std::optional<char> separator;
  bool has_quotes;
  std::optional<bool> has_header;
  std::int64_t skipped_lines;
  std::optional<std::int64_t> rows_of_units;
  bool has_row_names;
  bool has_short_rows;
  /// A column and a value, if only the rows that have it are read.
  std::optional<std::pair<std::string, std::string>> series;

  DecimalMark mark;
  bool may_round;
  std::set<std::string, std::less<>> missing;
  std::vector<double> missing_numbers;
  BadRows bad_rows;

  /// The column that places the rows. Without one, a column of times is only checked against the rows' positions.
  std::optional<std::string> time_column;
  bool ignores_times = false;
  CalendarStyle calendar;
  const date::time_zone* zone = nullptr;
  /// In seconds, as is the next.
  std::optional<double> time_unit;
  std::optional<double> longest_gap;
  Duplicates duplicates;
};

} // namespace rql::csv
