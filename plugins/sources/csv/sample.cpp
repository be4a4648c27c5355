#include "sample.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include <rql/names.hpp>

#include "cells.hpp"

namespace rql::csv {
namespace {

constexpr std::size_t most_rows = 1000;
constexpr std::size_t most_cells = std::size_t{2} << 20;

/// Stands for the separator of a file with one column: a control character that text does not hold.
constexpr char no_separator = '\x1F';

/// "#ff0000,3" is data, and so is "#N/A".
void mark_comment(Row& row, const Cell& first, Dialect dialect) {
  std::string& text = row.cells.front();
  if (first.is_quoted || !text.starts_with('#') || is_placeholder(text)) return;
  const std::size_t start = std::min(text.find_first_not_of("# "), text.size());
  if (start == 1 && text.size() > 1 && row.count(is_number) != 0 && dialect.separator != ' ') return;
  row.is_comment = true;
  if (start < text.size()) {
    text.erase(0, start);
  } else if (dialect.separator == ' ' && row.cells.size() > 1) {
    row.cells.erase(row.cells.begin());
  }
}

/// A row that starts with a number counts double. Of equally common counts the larger wins, as the smaller is that of
/// a title or a short row.
std::size_t usual_cells(std::span<const Row> rows) {
  constexpr std::size_t comment = 1;
  constexpr std::size_t words = most_rows;
  std::map<std::size_t, std::size_t> votes;
  std::size_t usual = 0;
  for (const Row& row : rows) {
    if (row.width() == 0) continue;
    const std::size_t weight = row.is_comment ? comment : looks_numeric(row.cells[0]) ? 2 * words : words;
    const std::size_t total = votes[row.cells.size()] += weight;
    if (std::pair(total, row.cells.size()) > std::pair(votes[usual], usual)) usual = row.cells.size();
  }
  return usual;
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

Sample split_sample(std::string_view text, std::int64_t skipped_lines, Dialect dialect) {
  Sample sample{dialect, {}};
  SplitRow split;
  std::size_t cells = 0;
  for (std::int64_t line = skipped_lines + 1; !text.empty() && sample.rows.size() < most_rows; line += split.lines) {
    text.remove_prefix(split_row(text, dialect, split));
    if (split.cells.empty()) continue;
    cells += split.cells.size();
    if (cells > most_cells && sample.rows.empty())
      throw SourceError(format("this row has more than {} cells", most_cells), {line, 1});
    if (cells > most_cells) break;
    mark_comment(sample.rows.emplace_back(split, line), split.cells.front(), dialect);
  }
  sample.cells = usual_cells(sample.rows);
  return sample;
}

/// Whether most rows of a sample are several cells with numbers among them.
bool is_table_of_numbers(const Sample& sample, std::size_t slots) {
  const auto rows = std::ranges::count_if(sample.rows, [&](const Row& row) {
    return !row.is_comment && row.cells.size() == sample.cells && row.count(is_number) >= (slots > 1 ? 1 : 2);
  });
  return sample.cells > 1 && rows != 0 && 2 * rows >= std::ranges::count(sample.rows, false, &Row::is_comment);
}

} // namespace

Row::Row(const SplitRow& split, std::int64_t first_line)
    : line(first_line), last_line(first_line + split.lines - 1), starts_with_quote(split.cells.front().is_quoted) {
  for (const Cell& cell : split.cells) cells.push_back(Cell{cell.trimmed(), cell.is_quoted}.as_written());
}

std::size_t Row::width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

std::size_t Row::count(bool (*predicate)(std::string_view)) const { return std::ranges::count_if(cells, predicate); }

bool is_value(std::string_view cell) {
  const auto are_letters = [](unsigned char a, unsigned char b) {
    return std::isalpha(a) != 0 && std::isalpha(b) != 0;
  };
  if (looks_numeric(cell) && std::ranges::adjacent_find(cell, are_letters) == cell.end()) return true;
  return is_number(cell) || (std::ranges::any_of(cell, is_digit) && any_calendar_time(cell));
}

std::vector<bool> columns_of_values(Rows rows, std::size_t columns) {
  constexpr std::size_t enough = 100;
  // Where numbers are common, a row without any is a message or a heading, and says nothing of the columns.
  const auto has_number = [](const Row& row) { return std::ranges::any_of(row.cells, looks_numeric); };
  const bool skips_words = columns > 1 && 4 * std::ranges::count_if(rows, has_number) >= std::ssize(rows);
  std::vector<const Row*> voters;
  for (const Row& row : rows)
    if (!row.is_comment && (row.cells.size() > 1 || columns == 1) && (!skips_words || has_number(row)))
      voters.push_back(&row);
  std::vector<bool> holds_values;
  for (std::size_t i = 0; i < columns; ++i) {
    std::int64_t lead = 0;
    std::size_t seen = 0;
    for (auto row = voters.rbegin(); row != voters.rend() && seen < enough; ++row) {
      if (is_null((*row)->cell(i))) continue;
      lead += is_value((*row)->cell(i)) ? 2 : -1;
      ++seen;
    }
    holds_values.push_back(lead > 0);
  }
  return holds_values;
}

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

Sample best_sample(std::string_view text, std::int64_t skipped_lines, const Settings& settings) {
  const DeclaredNames names(settings.slots);
  const auto split_by = [&](char separator) {
    return split_sample(text, skipped_lines, {separator, settings.has_quotes});
  };
  // Excel's way to state the separator.
  if (text.size() > 5 && text.starts_with("sep=") && (text[5] == '\n' || text[5] == '\r')) {
    Sample stated = split_by(settings.separator.value_or(text[4]));
    stated.rows.erase(stated.rows.begin());
    stated.cells = usual_cells(stated.rows);
    return stated;
  }
  if (settings.separator) return split_by(*settings.separator);
  Sample best = split_by(no_separator);
  std::optional<Fit> best_fit;
  if (const Fit fit = fit_of(best, names);
      fit.names != 0 || could_be_one_column(best, names) || (names.size() == 1 && settings.decimal_mark == ','))
    best_fit = fit;
  // A comma comes last, and so loses a tie, as it may be a decimal mark.
  for (const char separator : {'\t', ';', ','}) {
    if (text.find(separator) == std::string_view::npos) continue;
    Sample sample = split_by(separator);
    const Fit fit = fit_of(sample, names);
    if ((sample.cells > 1 || fit.names > 1) && fit > best_fit) {
      best = std::move(sample);
      best_fit = fit;
    }
  }
  if (best.cells > 1 || (names.size() == 1 && (settings.slots[0].shape.type == Type::string || settings.decimal_mark)))
    return best;
  for (const char separator : {'|', ' '}) {
    Sample sample = split_by(separator);
    if (!is_table_of_numbers(sample, names.size())) continue;
    // A run never guesses these, so `rql declare` states them.
    if (names.size() != 0)
      stop("no comma, semicolon or tab separates the cells",
           {{"say what does", format("separator = '{}'", separator)}});
    return sample;
  }
  return best;
}

} // namespace rql::csv
