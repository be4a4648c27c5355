// What a row below the heading is: data, or one of the other things that loggers and people put there.
#include <algorithm>

#include <rql/names.hpp>

#include "layout.hpp"
#include "text_input.hpp"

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
  if (!layout.columns.front().is_numeric)
    return width == 1 ? is_phrase && !is_well_shaped : names_total(first) && !layout.has_rows_of_totals;
  if (width == 1 && (is_phrase || !is_well_shaped)) return true;
  return names_total(first) ||
         is_among(lower_case(first.substr(0, first.find_first_of(" :"))), " total totals sum mean average summary ");
}

} // namespace

bool names_total(std::string_view cell) {
  const std::string lower = lower_case(cell.substr(0, cell.find(':')));
  return lower == "total" || lower == "totals" || lower == "grand total";
}

RowKind classify(SplitRow& row, const Layout& layout, const Settings& settings) {
  const std::size_t columns = layout.columns.size();
  const std::size_t width = width_of(row, layout);
  if (width == 0) {
    if (columns > 1) return row.cells.size() > 1 ? RowKind::blank : RowKind::nothing;
    // In one column, "" is how a writer makes sure that a NULL is not taken for an empty line.
    return row.cells.size() == 1 ? RowKind::data : RowKind::blank;
  }
  const bool is_well_shaped = row.cells.size() >= layout.least_cells && width <= columns && !row.has_open_quote;
  if (repeats_heading(row, layout)) return RowKind::heading;
  if (is_well_shaped && row.cells.size() < columns) row.cells.resize(columns);
  if (is_comment(row, layout, is_well_shaped)) return RowKind::comment;
  if (may_be_footer(row, layout, width, is_well_shaped)) return RowKind::footer;
  if (!is_well_shaped) return RowKind::misshapen;
  const bool is_other = layout.series_column && row.cells[*layout.series_column].trimmed() != settings.series->value;
  return is_other ? RowKind::nothing : RowKind::data;
}

Remark fault_of_row(const SplitRow& row, const Layout& layout) {
  const std::size_t columns = layout.columns.size();
  if (row.has_open_quote)
    return {offer("the quote that opens this cell is never closed", {{"if quotes are plain text", "quotes = false"}}),
            {0, std::ssize(row.cells)}};
  const bool is_short = row.cells.size() < columns;
  const std::size_t cells = is_short ? row.cells.size() : width_of(row, layout);
  if (!is_short && cells <= columns)
    return {format("column 1 holds {}, as a footer does, but data follows", quoted(row.cells.front().text)), {0, 1}};
  std::string problem =
      format("this row is too {}: it has {} cell{}, but the table has {} column{}", is_short ? "short" : "long", cells,
             cells == 1 ? "" : "s", columns, columns == 1 ? "" : "s");
  std::vector<Reading> readings;
  if (is_short) readings.push_back({"if its last cells are empty", "short_rows = true"});
  if (!is_short) problem += "\na cell that holds the separator, as a decimal comma may be, must be in quotes";
  if (cells == columns + 1 && !layout.columns[0].label.empty())
    readings.push_back({"if the header leaves out the first column", "row_names = true"});
  return {offer(problem, readings), {0, static_cast<std::int64_t>(std::min(cells, columns)) + 1}};
}

void for_each_row(const Layout& layout, const Settings& settings, const std::function<bool(const SplitRow&)>& visit) {
  constexpr std::size_t piece_bytes = 256 << 10;
  if (settings.is_live) return;
  TextInput input(settings.path);
  input.skip_lines(layout.lines_before_data);
  SplitRow row;
  while (!input.is_exhausted())
    for (std::string_view text = input.next_rows(piece_bytes, layout.dialect); !text.empty();) {
      text.remove_prefix(split_row(text, layout.dialect, row));
      if (classify(row, layout, settings) == RowKind::data && !visit(row)) return;
    }
}

} // namespace rql::csv
