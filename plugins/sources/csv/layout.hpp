// Where a file's table starts, which of its columns feeds each declared slot, and what each of its rows is.
#pragma once

#include <functional>

#include "time_column.hpp"

namespace rql::csv {

struct Column {
  /// Empty if there is no header.
  std::string label;
  /// What the row of units has here, if there is one.
  std::string unit;
  /// The slot that it feeds, if any.
  std::optional<std::size_t> slot = {};
  DecimalMarks marks = {};
  /// Whether the first rows have numbers or times here, rather than words; and whether a word would be out of place.
  bool holds_values = false;
  bool is_numeric = false;
};

struct Remark {
  std::string message;
  FilePosition position;
};

struct Layout {
  /// The column that an option names, by its label or its number from 1. Throws SourceError.
  std::size_t find_column(std::string_view option, const std::string& name) const;
  /// How an option can name a column.
  std::string name_of(std::size_t column) const;

  Dialect dialect;
  std::int64_t lines_before_data = 0;
  std::vector<Column> columns;
  /// A row needs this many cells. Those that it leaves out are empty.
  std::size_t least_cells = 0;
  /// If not, nothing is declared, or the columns would match by position but their number is wrong.
  bool feeds_slots = false;
  /// Whether the line after these is the first below a header, where a row of units would be.
  bool ends_with_header = false;
  /// The rows above the data, which may state a rate, and which a logger writes again when it restarts.
  std::vector<std::vector<std::string>> heading;
  /// Whether "Total" is one of the names with which the rows start.
  bool has_rows_of_totals = false;
  std::optional<std::size_t> series_column;
  std::optional<TimeColumn> time;
  /// What was passed over that the user should know of.
  std::vector<Remark> remarks;
};

/// Judges by the first lines of a file, after those that are skipped. Throws SourceError.
Layout find_layout(std::string_view text, std::int64_t skipped_lines, const Settings& settings);

enum class RowKind {
  data,
  nothing, ///< An empty line in a table of several columns, or a row of another series.
  blank,   ///< Only separators, or an empty line in a table of one column.
  comment,
  heading,   ///< A row of the heading, once more.
  footer,    ///< Words such as "End of data", which are a bad row unless only such rows follow.
  misshapen, ///< Too few or too many cells, or a quote that is never closed.
};

/// Gives a row of data the cells that it may leave out.
RowKind classify(SplitRow& row, const Layout& layout, const Settings& settings);

/// What is wrong with a row that is misshapen, or that seemed to be a footer. The position has a column alone.
Remark fault_of_row(const SplitRow& row, const Layout& layout);

bool names_total(std::string_view cell);

/// Reads a file's rows of data for as long as `visit` gives true. A live source has none to give.
void for_each_row(const Layout& layout, const Settings& settings, const std::function<bool(const SplitRow&)>& visit);

} // namespace rql::csv
