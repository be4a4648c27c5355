#include "sample.hpp"

#include <set>

#include <rql/names.hpp>

#include "cells.hpp"
#include "splitter.hpp"

namespace rql::csv {
namespace {

constexpr std::size_t most_rows = 1000;
constexpr std::size_t most_cells = std::size_t{2} << 20;

/// Stands for the separator of a file with one column: a control character that text does not hold.
constexpr char no_separator = '\x1F';

struct RowCollector {
  std::vector<Row> rows;
  std::vector<std::string> cells;
  std::size_t seen = 0;

  void cell(std::string_view text) {
    if (rows.size() < most_rows && ++seen <= most_cells) cells.emplace_back(text);
  }
  void row(std::int64_t line, std::int64_t last_line) {
    if (rows.empty() && seen > most_cells)
      throw SourceError(format("this row has more than {} cells", most_cells), {line, 1});
    if (!cells.empty() && seen <= most_cells) rows.push_back({std::exchange(cells, {}), line, last_line});
  }
};

Sample split(std::string_view text, char separator) {
  RowCollector collector;
  Splitter(collector, separator, false).split(text);
  Sample sample{separator, std::move(collector.rows)};
  // Of equally common counts the larger wins, as the smaller is that of a title or a short row.
  std::map<std::size_t, std::size_t> rows_with;
  for (const Row& row : sample.rows) {
    if (row.width() == 0) continue;
    const std::size_t rows = ++rows_with[row.cells.size()];
    if (std::pair(rows, row.cells.size()) > std::pair(rows_with[sample.cells], sample.cells))
      sample.cells = row.cells.size();
  }
  return sample;
}

/// How well a separator explains a sample, most telling measure first.
struct Fit {
  std::size_t names = 0;
  std::size_t bytes_in_numbers = 0;
  std::size_t regular_rows = 0;

  auto operator<=>(const Fit&) const = default;
};

Fit fit_of(const Sample& sample, const DeclaredNames& names) {
  Fit fit;
  for (const Row& row : sample.rows) {
    if (row.count(is_number) < row.width()) fit.names = std::max(fit.names, names.matches(row));
    for (const std::string& cell : row.cells) fit.bytes_in_numbers += is_number(cell) ? cell.size() : 0;
    fit.regular_rows += row.cells.size() == sample.cells ? 1 : 0;
  }
  return fit;
}

/// Whether "1,5" could be one number rather than two: only right under a heading of one cell, for one field at most.
bool could_be_one_column(const Sample& whole_lines, const DeclaredNames& names) {
  const auto has_number = [](const Row& row) { return row.count(looks_numeric) != 0; };
  const auto data = std::ranges::find_if(whole_lines.rows, has_number);
  if (names.size() > 1 || data == whole_lines.rows.begin()) return false;
  const Row& heading = *std::prev(data);
  const bool adjoins = data == whole_lines.rows.end() || data->line == heading.last_line + 1;
  return adjoins && heading.cells.front().find_first_of(",;\t") == std::string::npos;
}

} // namespace

std::size_t Row::width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

std::size_t Row::count(bool (*predicate)(std::string_view)) const { return std::ranges::count_if(cells, predicate); }

DeclaredNames::DeclaredNames(std::span<const SourceSlot> slots) : size_(slots.size()) {
  for (const SourceSlot& slot : slots) ++uses_[lower_case(slot.name)];
}

std::size_t DeclaredNames::matches(const Row& row) const {
  if (uses_.empty()) return 0;
  std::set<std::string> spelt;
  for (const std::string& cell : row.cells) spelt.insert(lower_case(cell));
  // Any row of data would give column_1, column_2 and so on.
  if (row.count(looks_numeric) + row.count(is_null) < row.cells.size()) {
    const std::vector<std::string> written = field_names(row.cells);
    for (std::size_t i = 0; i < written.size(); ++i)
      if (!is_null(row.cells[i])) spelt.insert(lower_case(written[i]));
  }
  std::size_t found = 0;
  for (const std::string& name : spelt)
    if (const auto use = uses_.find(name); use != uses_.end()) found += use->second;
  return found;
}

Sample split_sample(std::string_view text, const DeclaredNames& names) {
  // Excel's way to state the separator.
  if (text.size() > 5 && text.starts_with("sep=") && (text[5] == '\n' || text[5] == '\r')) {
    Sample stated = split(text, text[4]);
    stated.rows.erase(stated.rows.begin());
    return stated;
  }
  Sample best = split(text, no_separator);
  std::optional<Fit> best_fit;
  if (const Fit fit = fit_of(best, names); fit.names != 0 || could_be_one_column(best, names)) best_fit = fit;
  // A comma comes last, and so loses a tie, as it may be a decimal mark.
  for (const char separator : {'\t', ';', ','}) {
    if (text.find(separator) == std::string_view::npos) continue;
    Sample sample = split(text, separator);
    const Fit fit = fit_of(sample, names);
    if ((sample.cells > 1 || fit.names > 1) && fit > best_fit) {
      best = std::move(sample);
      best_fit = fit;
    }
  }
  return best;
}

} // namespace rql::csv
