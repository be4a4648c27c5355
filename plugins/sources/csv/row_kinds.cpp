#include "row_kinds.hpp"

#include <algorithm>

#include <rql/names.hpp>

namespace rql::csv {
namespace {

/// The number of cells, without the empty ones at the end. In a column of words, "" is a value.
std::size_t width_of(const SplitRow& row, const Layout& layout) {
  std::size_t width = row.cells.size();
  for (; width > 0 && row.cells[width - 1].trimmed().empty(); --width)
    if (row.cells[width - 1].is_quoted && width <= layout.columns.size() && !layout.columns[width - 1].is_numeric)
      break;
  return width;
}

bool is_comment(const SplitRow& row, const Layout& layout, bool is_well_shaped) {
  const Cell& first = row.cells.front();
  if (first.is_quoted || !first.text.starts_with('#')) return false;
  if (!is_well_shaped) return true;
  // A spreadsheet shows #### for a number that its column is too narrow for.
  if (is_placeholder(first.text) ||
      (first.text.size() > 1 && first.text.find_first_not_of('#') == std::string_view::npos))
    return false;
  if (layout.columns.front().is_numeric) return true;
  for (std::size_t i = 1; i < layout.columns.size(); ++i)
    if (layout.columns[i].is_numeric && !is_number(row.cells[i].trimmed()) && !is_null(row.cells[i].trimmed()))
      return true;
  return false;
}

bool repeats_heading(const SplitRow& row, const Layout& layout) {
  const auto is_same = [](const Cell& cell, const std::string& known) {
    // Files that were joined each bring their byte order mark.
    return cell.trimmed().substr(cell.text.starts_with("\xEF\xBB\xBF") ? 3 : 0) == known;
  };
  return std::ranges::any_of(layout.heading, [&](const std::vector<std::string>& known) {
    return std::ranges::equal(row.cells, known, is_same);
  });
}

bool may_be_footer(const SplitRow& row, const Layout& layout, std::size_t width, bool is_well_shaped) {
  const std::string_view first = row.cells.front().trimmed();
  if (first.empty() || looks_numeric(first) || is_number(first) || is_null(first) || first.front() == '\0')
    return false;
  const bool is_phrase = first.find(' ') != std::string_view::npos;
  // Where rows start with a word, a lone word may be a row that was cut short.
  if (!layout.columns.front().is_numeric) return is_phrase && width == 1 && !is_well_shaped;
  if (width == 1 && (is_phrase || !is_well_shaped)) return true;
  return is_among(lower_case(first.substr(0, first.find_first_of(" :"))), " total totals sum mean average summary ");
}

} // namespace

RowKind kind_of_row(const SplitRow& row, const Layout& layout) {
  const std::size_t columns = layout.columns.size();
  const std::size_t width = width_of(row, layout);
  if (width == 0) {
    if (columns > 1) return row.cells.size() > 1 ? RowKind::blank : RowKind::nothing;
    // In one column, "" is how a writer makes sure that a NULL is not taken for an empty line.
    return row.cells.size() == 1 ? RowKind::data : RowKind::blank;
  }
  const bool is_well_shaped = row.cells.size() >= columns && width <= columns && !row.has_open_quote;
  if (is_comment(row, layout, is_well_shaped)) return RowKind::comment;
  if (repeats_heading(row, layout)) return RowKind::heading;
  if (may_be_footer(row, layout, width, is_well_shaped)) return RowKind::footer;
  return is_well_shaped ? RowKind::data : RowKind::misshapen;
}

RowFault fault_of_row(const SplitRow& row, const Layout& layout) {
  const std::size_t columns = layout.columns.size();
  if (row.has_open_quote)
    return {"the quote that opens this cell is never closed\nif quotes are plain text here: WITH (quotes = false)",
            std::ssize(row.cells)};
  const bool is_short = row.cells.size() < columns;
  const std::size_t cells = is_short ? row.cells.size() : width_of(row, layout);
  if (!is_short && cells <= columns)
    return {format("column 1 holds {}, which is not a number", quoted(row.cells.front().text))};
  return {format("this row is too {}: it has {} cell{}, but the table has {} column{}{}", is_short ? "short" : "long",
                 cells, cells == 1 ? "" : "s", columns, columns == 1 ? "" : "s",
                 is_short ? "" : "\na cell that holds the separator, as a decimal comma may be, must be in quotes"),
          static_cast<std::int64_t>(std::min(cells, columns)) + 1};
}

} // namespace rql::csv
