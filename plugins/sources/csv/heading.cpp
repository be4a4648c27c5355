#include "heading.hpp"

#include <algorithm>
#include <cctype>

#include "cells.hpp"
#include "units.hpp"

namespace rql::csv {
namespace {

using Rows = std::span<const Row>;

bool is_data_cell(std::string_view cell) { return looks_numeric(cell) || is_number(cell); }

/// A heading such as "100 Hz" may start as a number does; a number or a date has no two letters in a row.
bool cannot_be_heading(std::string_view cell) {
  const auto are_letters = [](unsigned char a, unsigned char b) {
    return std::isalpha(a) != 0 && std::isalpha(b) != 0;
  };
  return is_number(cell) || (looks_numeric(cell) && std::ranges::adjacent_find(cell, are_letters) == cell.end());
}

bool has_only_words(const Row& row) {
  return row.count(is_placeholder) < row.cells.size() && row.count(is_data_cell) == 0;
}

/// The first full row with a number, or a NULL, in every column that has numbers further down; else the end.
Rows::iterator first_sure_data(const Sample& sample) {
  const Rows rows = sample.rows;
  std::vector<int> lead_of_numbers(sample.cells);
  for (const Row& row : rows.subspan(rows.size() / 2))
    for (std::size_t i = 0; !row.is_comment && row.cells.size() == sample.cells && i < sample.cells; ++i)
      if (!is_null(row.cells[i])) lead_of_numbers[i] += is_data_cell(row.cells[i]) ? 2 : -1;
  return std::ranges::find_if(rows, [&](const Row& row) {
    if (row.is_comment || row.cells.size() != sample.cells || row.count(is_data_cell) == 0) return false;
    for (std::size_t i = 0; i < sample.cells; ++i)
      if (lead_of_numbers[i] > 0 && !is_data_cell(row.cells[i]) && !is_null(row.cells[i])) return false;
    // A title such as "2024 run", alone in its row.
    return row.count(is_number) != 0 || row.width() > 1 || &row == &rows.back() || (&row + 1)->count(is_data_cell) != 0;
  });
}

/// The rows among which a header may be. Lines such as "Rate,360" look like data, so only a full row without a word
/// ends the search; and a row far down a table of words is data that happens to spell a name.
Rows possible_headers(const Sample& sample, std::size_t rows_above_data) {
  constexpr std::size_t most_among_words = 10;
  constexpr std::size_t most_notes = 50;
  const Rows rows = sample.rows;
  if (rows_above_data == rows.size()) return rows.first(std::min(rows.size(), most_among_words));
  std::size_t end = rows_above_data + 1;
  for (std::size_t i = rows_above_data; i + 1 < rows.size() && i < rows_above_data + most_notes; ++i) {
    const Row& row = rows[i];
    if (row.width() == sample.cells && row.count(cannot_be_heading) + row.count(is_null) == row.cells.size()) break;
    if (row.count(is_number) == 0) end = i + 1;
  }
  return rows.first(end);
}

/// The row that spells the most declared names, if any does. Names among numbers count only if all are there.
const Row* header_by_names(Rows candidates, const DeclaredNames& names) {
  const Row* best = nullptr;
  std::pair<std::size_t, std::size_t> best_score{1, 0};
  for (const Row& row : candidates) {
    const std::pair score{names.matches(row), row.width()};
    if (score > best_score && (score.first == names.size() || row.count(is_number) == 0)) {
      best = &row;
      best_score = score;
    }
  }
  return best;
}

/// Only a word where the data has a number shows that a row is not data itself.
bool looks_like_header(const Row& row, const Row& data) {
  if (row.cells.size() < data.width() || row.count(cannot_be_heading) != 0) return false;
  if (row.is_comment && row.width() != data.width()) return false;
  for (std::size_t i = 0; i < data.width(); ++i)
    if (is_data_cell(data.cells[i]) && !is_placeholder(row.cells[i])) return true;
  return false;
}

bool spells_null(std::string_view cell) { return !cell.empty() && is_null(cell); }
bool is_phrase(std::string_view cell) { return cell.find(' ') != std::string_view::npos; }

/// The first row that looks like a header and is plainly no title. Taking a later one could drop damaged data, so a
/// title is guessed from its phrases only for `rql declare`, whose answer the user reads.
const Row* header_by_looks(Rows above_data, const Row& data, bool may_guess) {
  const Row* header = nullptr;
  const Row* previous = nullptr;
  for (const Row& row : above_data) {
    if (row.width() == 0) continue;
    if (!looks_like_header(row, data)) {
      if (header != nullptr && row.count(spells_null) != 0) break;
      continue;
    }
    const bool follows_title =
        header != nullptr &&
        (header->is_comment || header->width() < row.width() || row.line != previous->last_line + 1 ||
         (may_guess && header->count(is_phrase) == header->width() && row.count(is_phrase) == 0));
    if (header == nullptr || follows_title) header = &row;
    previous = &row;
  }
  // One word over several columns is a title.
  const bool is_title = header != nullptr && header->width() == 1 && data.width() > 1;
  return is_title ? nullptr : header;
}

/// With no number to go by, the first full row is a header, unless the fields could hold it and do not name it.
const Row* header_of_words(const Sample& sample, std::span<const SourceSlot> slots) {
  const auto is_text = [](const SourceSlot& slot) { return slot.shape.type == Type::string; };
  if (!slots.empty() && std::ranges::all_of(slots, is_text)) return nullptr;
  for (const Row& row : sample.rows)
    if (row.cells.size() == sample.cells && row.width() != 0) return has_only_words(row) ? &row : nullptr;
  return nullptr;
}

/// Without a header, only comments, and rows of words that are too short to be data, are passed over.
std::int64_t lines_of_title(const Sample& sample, bool has_numbers) {
  std::int64_t lines = 0;
  bool follows_title = false;
  for (const Row& row : sample.rows) {
    const bool is_lone_word = has_only_words(row) && row.width() == 1 && sample.cells > 1;
    const bool is_title =
        is_lone_word && (row.cells.size() < sample.cells || is_data_cell(sample.rows.back().cells.front()));
    lines = row.line - 1;
    if (!is_title && !(row.is_comment && has_numbers) && !(follows_title && row.width() == 0)) break;
    follows_title = true;
  }
  return lines;
}

/// Whether a row has no number where the data has one, and over at least one such column something known as a unit.
bool gives_units(const Row& row, const Row& data) {
  bool has_unit = false;
  for (std::size_t i = 0; i < std::min(row.cells.size(), data.cells.size()); ++i) {
    if (!is_data_cell(data.cells[i]) || is_placeholder(row.cells[i])) continue;
    const bool is_known = is_unit(row.cells[i]);
    if (!is_known && cannot_be_heading(row.cells[i])) return false;
    has_unit |= is_known;
  }
  return has_unit;
}

/// The last row of units, among those between the header and the data.
const Row* find_units(Rows below_header, const Row* data, std::optional<std::int64_t> stated) {
  if (stated) {
    const auto count = std::min(static_cast<std::size_t>(*stated), below_header.size());
    return count != 0 ? &below_header[count - 1] : nullptr;
  }
  const Row* units = nullptr;
  for (const Row& row : below_header) {
    if (data == nullptr || &row >= data || !gives_units(row, *data)) break;
    units = &row;
  }
  return units;
}

} // namespace

bool counts_from_zero(const Row& row, std::size_t first) {
  for (std::size_t i = first; i < row.cells.size(); ++i)
    if (row.cells[i] != std::to_string(i - first)) return false;
  return row.cells.size() > 1;
}

Heading find_heading(const Sample& sample, const DeclaredNames& names, std::span<const SourceSlot> slots,
                     const Settings& settings) {
  if (settings.has_header == false) return {};
  const Rows rows = sample.rows;
  // The index of a pandas table has no name, and no gap either.
  if (rows.size() > 1 && rows[0].cells[0].empty() && counts_from_zero(rows[0], 1) && !rows[1].cells[0].empty())
    return {rows.data(), false, nullptr, rows[0].last_line};

  const Rows above_data(rows.begin(), first_sure_data(sample));
  const Row* const data = above_data.size() < rows.size() ? &rows[above_data.size()] : nullptr;
  const Row* const named = header_by_names(possible_headers(sample, above_data.size()), names);
  const Row* header = named;
  if (header == nullptr)
    header = data != nullptr ? header_by_looks(above_data, *data, slots.empty()) : header_of_words(sample, slots);
  if (header == nullptr && settings.has_header) {
    const auto first_full = std::ranges::find(rows, sample.cells, [](const Row& row) { return row.cells.size(); });
    header = &*first_full;
  }
  if (header == nullptr) return {.lines = lines_of_title(sample, data != nullptr)};

  const Row* const units = find_units(rows.subspan(header - rows.data() + 1), data, settings.rows_of_units);
  return {header, named != nullptr || names.matches(*header) == std::max<std::size_t>(names.size(), 1), units,
          (units != nullptr ? units : header)->last_line};
}

} // namespace rql::csv
