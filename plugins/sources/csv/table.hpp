// Where a file's table starts (table.cpp), which column feeds each slot (columns.cpp), and what a row is (rows.cpp).
#pragma once

#include <functional>

#include "time_column.hpp"

namespace rql::csv {

struct Column {
  /// Empty if there is no header, as the next is without a row of units.
  std::string label;
  std::string unit;
  /// Whether a word would be out of place here.
  bool is_numeric = false;
  /// The slot that it feeds, if any.
  std::optional<std::size_t> slot = {};
  DecimalMark mark = {};
};

struct Remark {
  std::string message;
  FilePosition position;
};

struct Table {
  /// The column that an option names, by its label or its number from 1. Throws SourceError.
  std::size_t find_column(std::string_view option, const std::string& name) const;
  /// How an option can name a column.
  std::string name_of(std::size_t column) const;
  std::vector<std::string> labels() const;

  Dialect dialect;
  std::int64_t lines_before_data = 0;
  /// The line of the header, or 0, and whether it spells any declared name.
  std::int64_t header_line = 0;
  bool is_named = false;
  std::vector<Column> columns;
  /// A row needs this many cells. Those that it leaves out are empty.
  std::size_t least_cells = 0;
  /// If not, nothing is declared, or the columns would match by position but their number is wrong.
  bool feeds_slots = false;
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
Table find_table(std::string_view text, std::int64_t skipped_lines, const Settings& settings);

/// How many of the declared names a row spells, as its cells stand or as `rql declare` would write them.
std::size_t count_names(const Row& row, const Settings& settings);

/// Gives the columns of a table their slots, their decimal marks and their times. Throws SourceError.
void settle_columns(Table& table, Rows data, const Settings& settings);

enum class RowKind {
  data,
  other_series,
  blank, ///< Nothing but separators, if even those.
  comment,
  heading,    ///< A row of the heading, once more.
  new_header, ///< Any other row of words that spells all the declared names.
  footer,     ///< Words such as "End of data", which are a bad row unless only such rows follow.
  misshapen,  ///< Too few or too many cells, or a quote that is never closed.
};

/// Gives a row of data the cells that it may leave out.
RowKind classify(SplitRow& row, const Table& table, const Settings& settings);

/// What is wrong with a row that is misshapen, or that seemed to be a footer. The position has a column alone.
Remark fault_of_row(const SplitRow& row, const Table& table);

/// The length of some rows without their tail: the blank rows, comments and footers that no data follows.
std::size_t length_before_tail(std::string_view text, const Table& table, const Settings& settings);

bool names_total(std::string_view cell);

/// Reads a file's rows of data for as long as `visit` gives true. A live source has none to give.
void for_each_row(const Table& table, const Settings& settings, const std::function<bool(const SplitRow&)>& visit);

} // namespace rql::csv
