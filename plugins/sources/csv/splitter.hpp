// Text into rows and cells. The CSV libraries do not say whether a cell was quoted, which tells "NA" from a NULL.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rql::csv {

/// No row may be longer, so that a quote that is never closed cannot swallow the file.
inline constexpr std::size_t longest_row = std::size_t{128} << 20;

struct Dialect {
  /// A space stands for any run of spaces and tabs.
  char separator = ',';
  bool has_quotes = true;

  bool is_padding(char c) const { return (c == ' ' || c == '\t') && (c != separator || c == ' '); }
};

struct Cell {
  /// Without its quotes, or else without the blanks around it. Quotes within quotes are still doubled.
  std::string_view text;
  bool is_quoted = false;

  std::string as_written() const;
  /// Without blanks at its ends, even within quotes, as numbers and names are read.
  std::string_view trimmed() const;
};

struct SplitRow {
  /// An empty line has none.
  std::vector<Cell> cells;
  /// More than 1 if a quoted cell holds line ends.
  std::int64_t lines = 1;
  /// Whether the last cell opens a quote that nothing closes. The row then ends with its line.
  bool has_open_quote = false;
};

/// A row that outlasts its text, for judging a file by. It has at least one cell.
struct Row {
  explicit Row(const SplitRow& split, std::int64_t first_line = 0);

  /// Empty if the row is too short.
  std::string_view cell(std::size_t index) const { return index < cells.size() ? cells[index] : std::string_view(); }
  /// The number of cells, without the empty ones at the end.
  std::size_t width() const;
  std::size_t count(bool (*predicate)(std::string_view)) const;

  std::vector<std::string> cells;
  std::int64_t line;
  std::int64_t last_line;
  bool starts_with_quote;
  /// Whether it started with a #, which is left out. Such a row is never data, but may be the header.
  bool is_comment = false;
};

using Rows = std::span<const Row>;

/// Splits the first row of some text, and gives its length with its line end. A quote is special only around a whole
/// cell, so 5" pipe is text like any other. LF, CR, and CRs before an LF each end one line.
std::size_t split_row(std::string_view text, Dialect dialect, SplitRow& row);

/// The length of the text's whole lines. A CR at its very end does not count, as it may be the start of CR LF.
std::size_t whole_lines(std::string_view text);

/// The length of the text's whole rows, given that more text follows.
std::size_t whole_rows(std::string_view text, Dialect dialect);

/// The number of line ends.
std::int64_t lines_in(std::string_view text);

/// The length of the text's first lines.
std::size_t length_of_lines(std::string_view text, std::int64_t lines);

} // namespace rql::csv
