// What a row below the heading is: data, or one of the other things that loggers and people put there.
#include <rql/names.hpp>

#include "table.hpp"

namespace rql::csv {
namespace {

/// The number of cells, without the empty ones at the end. In a column of words, "" is a value.
std::size_t width_of(const SplitRow& row, const Table& table) {
  std::size_t width = row.cells.size();
  for (; width > 0 && row.cells[width - 1].trimmed().empty(); --width)
    if (row.cells[width - 1].is_quoted && width <= table.columns.size() && !table.columns[width - 1].is_numeric) break;
  return width;
}

bool repeats_heading(const SplitRow& row, const Table& table) {
  const auto is_same = [](const Cell& cell, const std::string& known) {
    // Files that were joined each bring their byte order mark.
    return cell.trimmed().substr(cell.text.starts_with("\xEF\xBB\xBF") ? 3 : 0) == known;
  };
  return std::ranges::any_of(table.heading, [&](auto& known) { return std::ranges::equal(row.cells, known, is_same); });
}

/// A spreadsheet shows #### for a number that its column is too narrow for. Among words, "#ff0000,3" is data.
bool is_comment(const SplitRow& row, const Table& table, bool is_well_shaped) {
  const auto& [text, is_quoted] = row.cells[0];
  if (is_quoted || !text.starts_with('#') || !is_well_shaped) return !is_quoted && text.starts_with('#');
  if (is_placeholder(text) || (text.size() > 1 && text.find_first_not_of('#') == std::string_view::npos)) return false;
  for (std::size_t i = 0; i < table.columns.size(); ++i)
    if (table.columns[i].is_numeric && !is_number(row.cells[i].trimmed()) && !is_null(row.cells[i].trimmed()))
      return true;
  return false;
}

bool is_footer(std::string_view first, const Table& table, bool is_alone, bool is_well_shaped) {
  if (looks_numeric(first) || is_null(first) || is_number(first) || first.front() == '\0') return false;
  const bool is_phrase = first.find(' ') != std::string_view::npos;
  // Where rows start with a word, a lone word may be a row that was cut short.
  if (!table.columns[0].is_numeric)
    return is_alone ? is_phrase && !is_well_shaped : names_total(first) && !table.has_rows_of_totals;
  if (is_alone && !is_well_shaped) return true;
  // A row without a time is no record, whatever it is called.
  if (table.time && table.time->parts[0].column == 0) return std::ranges::none_of(first, is_digit);
  return (is_alone && is_phrase) || names_total(first) ||
         is_among(lower_case(first.substr(0, first.find_first_of(" :"))), " total totals sum mean average summary ");
}

} // namespace

bool names_total(std::string_view cell) {
  const std::string lower = lower_case(cell.substr(0, cell.find(':')));
  return lower == "total" || lower == "totals" || lower == "grand total";
}

RowKind classify(SplitRow& row, const Table& table, const Settings& settings) {
  const std::size_t columns = table.columns.size();
  const std::size_t width = width_of(row, table);
  // In one column, "" is how a writer makes sure that a NULL is not taken for an empty line.
  if (width == 0) return columns == 1 && row.cells.size() == 1 ? RowKind::data : RowKind::blank;
  const bool is_well_shaped = row.cells.size() >= table.least_cells && width <= columns && !row.has_open_quote;
  if (repeats_heading(row, table)) return RowKind::heading;
  if (is_well_shaped && row.cells.size() < columns) row.cells.resize(columns);
  if (is_comment(row, table, is_well_shaped)) return RowKind::comment;
  if (!table.heading.empty() && !settings.slots.empty() &&
      std::ranges::none_of(row.cells, looks_numeric, &Cell::trimmed) &&
      count_names(Row(row), settings) == settings.slots.size())
    return RowKind::new_header;
  if (is_footer(row.cells[0].trimmed(), table, width == 1, is_well_shaped)) return RowKind::footer;
  if (!is_well_shaped) return RowKind::misshapen;
  const bool is_other = table.series_column && row.cells[*table.series_column].trimmed() != settings.series->second;
  return is_other ? RowKind::other_series : RowKind::data;
}

Remark fault_of_row(const SplitRow& row, const Table& table) {
  const std::size_t columns = table.columns.size();
  if (row.has_open_quote)
    return {offer("the quote that opens this cell is never closed", {{"if quotes are plain text", "quotes = false"}}),
            {0, std::ssize(row.cells)}};
  const bool is_short = row.cells.size() < columns;
  const std::size_t cells = is_short ? row.cells.size() : width_of(row, table);
  if (!is_short && cells <= columns)
    return {format("column 1 holds {}, as a footer does, but data follows", quoted(row.cells[0].text)), {0, 1}};
  std::string problem =
      format("this row is too {}: it has {} cell{}, but the table has {} column{}", is_short ? "short" : "long", cells,
             cells == 1 ? "" : "s", columns, columns == 1 ? "" : "s");
  std::vector<Reading> readings;
  if (is_short) readings.push_back({"if its last cells are empty", "short_rows = true"});
  if (!is_short) problem += "\na cell that holds the separator, as a decimal comma may be, must be in quotes";
  if (cells == columns + 1 && !table.columns[0].label.empty())
    readings.push_back({"if the header leaves out the first column", "row_names = true"});
  return {offer(problem, readings), {0, static_cast<std::int64_t>(std::min(cells, columns)) + 1}};
}

std::size_t length_before_tail(std::string_view text, const Table& table, const Settings& settings) {
  SplitRow row;
  for (std::string_view rest = text; !(rest = rest.substr(0, rest.find_last_not_of("\r\n") + 1)).empty();) {
    const std::size_t start = rest.find_last_of("\r\n") + 1;
    const std::size_t end = start + split_row(text.substr(start), table.dialect, row);
    const RowKind kind = classify(row, table, settings);
    // A line with an odd number of quotes may be the end of a cell that began above it.
    if (std::ranges::count(rest.substr(start), '"') % 2 != 0) return start + length_of_lines(text.substr(start), 1);
    if (kind == RowKind::data || kind == RowKind::other_series || kind == RowKind::misshapen) return end;
    rest = rest.substr(0, start);
  }
  return 0;
}

void for_each_row(const Table& table, const Settings& settings, const std::function<bool(const SplitRow&)>& visit) {
  if (settings.is_live) return;
  SplitRow row;
  std::string piece;
  const TextFile& file = *settings.file;
  for (std::size_t at = file.below(table.lines_before_data); at < file.size(); at += piece.size()) {
    file.read_rows(at, file.size(), 64 << 10, table.dialect, piece);
    for (std::string_view text = piece; !text.empty();) {
      text.remove_prefix(split_row(text, table.dialect, row));
      if (classify(row, table, settings) == RowKind::data && !visit(row)) return;
    }
  }
}

} // namespace rql::csv
