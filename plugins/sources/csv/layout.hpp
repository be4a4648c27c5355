// Where a file's table starts, and which of its columns feeds each declared slot.
#pragma once

#include <span>

#include "cells.hpp"
#include "settings.hpp"
#include "splitter.hpp"

namespace rql::csv {

struct Column {
  /// Empty if there is no header.
  std::string label;
  /// The slot that it feeds, if any.
  std::optional<std::size_t> slot;
  DecimalMarks marks;
  /// Whether the first rows have numbers or dates here, rather than words.
  bool is_numeric = false;
  /// What the row of units has here, if there is one.
  std::string unit;
};

/// The column that places the rows if the option `time` names it, and that is only watched for gaps if not.
struct TimeColumn {
  std::size_t index = 0;
  /// Whether it holds dates or times of day, rather than numbers.
  bool is_calendar = false;
  /// In seconds, if anything says.
  std::optional<double> unit;
  DateOrder dates = DateOrder::unknown;

  /// A row's time, given that of the row before. A time of day that falls by half a day or more has passed midnight.
  Instant following(const Instant& last, Instant time) const;
};

struct Remark {
  bool is_warning = false;
  std::string message;
  FilePosition position;
};

struct Layout {
  Dialect dialect;
  std::int64_t lines_before_data = 0;
  std::vector<Column> columns;
  /// If not, nothing is declared, or the columns would match by position but their number is wrong.
  bool feeds_slots = false;
  /// Whether the line after these is the first below a header, where a row of units would be.
  bool ends_with_header = false;
  /// The rows above the data, which a logger writes again when it restarts.
  std::vector<std::vector<std::string>> heading;
  std::optional<TimeColumn> time;
  /// What was guessed that the user should know.
  std::vector<Remark> remarks;
  /// For `rql declare`: whether only an option would make a run choose this separator.
  bool needs_separator = false;
};

/// Judges by the first lines of a file, after those that are skipped. Throws SourceError.
Layout find_layout(std::string_view text, std::span<const SourceSlot> slots, const Settings& settings);

} // namespace rql::csv
