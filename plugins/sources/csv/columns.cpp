// What each column of a table is for: the slot that it feeds, its decimal mark, and whether it gives the time.
#include <map>

#include <rql/names.hpp>
#include <rql/spelling.hpp>

#include "table.hpp"

namespace rql::csv {
namespace {

/// A name is sought as it stands, then in any case, then as `rql declare` would write it.
class ColumnNames {
public:
  explicit ColumnNames(const std::vector<std::string>& labels) : written_(field_names(labels)) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      spellings_[0].emplace(labels[i], i);
      spellings_[1].emplace(lower_case(labels[i]), i);
      spellings_[2].emplace(lower_case(written_[i]), i);
    }
  }

  /// Throws SourceError, which is `if_missing` if no column has the name.
  std::size_t find(const std::string& name, std::string_view if_missing, std::int64_t line) const {
    for (const auto& spelling : spellings_) {
      const auto [first, end] = spelling.equal_range(&spelling == spellings_.data() ? name : lower_case(name));
      if (first == end) continue;
      if (std::next(first) == end) return first->second;
      const std::size_t one = first->second, twin = std::next(first)->second;
      throw SourceError(format("the field '{}' is ambiguous: columns {} and {} both have that name\n"
                               "call it '{}' or '{}'",
                               name, one + 1, twin + 1, written_[one], written_[twin]),
                        {line, static_cast<std::int64_t>(twin) + 1});
    }
    NearestName nearest(name);
    std::string all;
    for (const std::string& each : written_) {
      nearest.consider(each);
      all += (all.empty() ? "" : ", ") + each;
    }
    const std::string hint = nearest.best().empty() ? "" : format("did you mean '{}'?\n", nearest.best());
    throw SourceError(format("{}\n{}the columns are {}", if_missing, hint, all), {line, 1});
  }

private:
  std::vector<std::string> written_;
  std::array<std::multimap<std::string, std::size_t>, 3> spellings_;
};

void match_by_name(Table& table, std::span<const SourceSlot> slots) {
  const ColumnNames names(table.labels());
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const std::string& name = slots[slot].name;
    const std::size_t column = names.find(
        name, format("the header has no column '{}', though other fields match by name", name), table.header_line);
    if (const auto other = std::exchange(table.columns[column].slot, slot))
      throw SourceError(format("the fields '{}' and '{}' both match column {}", slots[*other].name, name, column + 1),
                        {table.header_line, static_cast<std::int64_t>(column) + 1});
  }
}

/// A column of times that the option names need not be declared.
bool match_by_position(Table& table, const Settings& settings) {
  const std::size_t slots = settings.slots.size();
  const bool skips_time = settings.time_column && table.columns.size() == slots + 1;
  if (slots == 0 || (table.columns.size() != slots && !skips_time)) return false;
  const std::size_t skipped = skips_time ? table.find_column("time", *settings.time_column) : slots;
  for (std::size_t slot = 0; slot < slots; ++slot) table.columns[slot < skipped ? slot : slot + 1].slot = slot;
  return true;
}

/// A mark is decimal if the column shows it to be, or failing that the other columns, or failing that the separator.
void settle_marks(Table& table, Rows data, const Settings& settings) {
  const auto has = [&](std::size_t i, auto test) {
    return std::ranges::any_of(data, [&](const Row& row) { return test(row.cell(i)); });
  };
  // The last is for the whole table.
  std::vector<std::set<char>> shown(table.columns.size() + 1);
  for (std::size_t i = 0; i < table.columns.size(); ++i)
    for (const char sign : {'.', ','})
      if (has(i, [&](std::string_view cell) { return shows_decimal_mark(cell, sign); })) {
        shown[i].insert(sign);
        shown.back().insert(sign);
      }
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    Column& column = table.columns[i];
    const std::set<char>& signs = shown[i].empty() ? shown.back() : shown[i];
    column.mark = settings.mark.is_stated || signs.size() != 1 ? settings.mark : DecimalMark{*signs.begin()};
    if (settings.mark.is_stated || !signs.empty()) continue;
    // Nobody who writes 940 without decimals writes 1.18 as 1.180.
    if (has(i, [](std::string_view cell) { return cell.size() > 1 && std::ranges::all_of(cell, is_digit); }) &&
        has(i, [](std::string_view cell) { return cell.ends_with('0') && cell.find_first_of(".,") < cell.size(); }))
      continue;
    const bool is_whole_field = column.slot && is_whole(settings.slots[*column.slot].shape.type);
    column.mark.sign = table.dialect.separator != ';' ? '.' : is_whole_field ? '\0' : ',';
  }
}

} // namespace

std::vector<std::string> Table::labels() const {
  std::vector<std::string> all;
  for (const Column& column : columns) all.push_back(column.label);
  return all;
}

std::size_t Table::find_column(std::string_view option, const std::string& name) const {
  const std::vector<std::string> all = labels();
  for (std::size_t i = 0; i < all.size(); ++i)
    if (name == std::to_string(i + 1) && std::ranges::count(all, name) == 0) return i;
  return ColumnNames(all).find(
      name, format("the option '{}' names {}, but there is no such column", option, csv::quoted(name)), header_line);
}

std::string Table::name_of(std::size_t column) const { return field_names(labels())[column]; }

std::size_t count_names(const Row& row, const Settings& settings) {
  if (settings.names.empty()) return 0;
  // Any row of data would give column_1, column_2 and so on.
  const bool has_words = row.count(looks_numeric) + row.count(is_null) < row.cells.size();
  std::set<std::string> spelt;
  for (const std::string& cell : row.cells) spelt.insert(lower_case(cell));
  if (has_words) {
    const std::vector<std::string> written = field_names(row.cells);
    for (std::size_t i = 0; i < written.size(); ++i)
      if (!is_null(row.cells[i])) spelt.insert(lower_case(written[i]));
  }
  std::size_t found = 0;
  for (const std::string& name : spelt) found += settings.names.count(name);
  return found;
}

void settle_columns(Table& table, Rows data, const Settings& settings) {
  if (table.is_named) match_by_name(table, settings.slots);
  table.feeds_slots = table.is_named || match_by_position(table, settings);
  settle_marks(table, data, settings);
  table.has_rows_of_totals =
      !data.empty() && std::any_of(data.begin(), data.end() - 1, [](auto& row) { return names_total(row.cells[0]); });
  if (settings.series) table.series_column = table.find_column("series", settings.series->first);
  table.time = find_time_column(table, data, settings);
  for (Column& column : table.columns)
    if (column.slot) column.is_numeric = settings.slots[*column.slot].shape.type != Type::string;
  if (table.time)
    for (const TimePart& part : table.time->parts) table.columns[part.column].is_numeric = true;

  // A device that was joined while it ran sends its header for the first time when it restarts.
  if (table.header_line == 0 && table.feeds_slots) {
    table.heading.emplace_back();
    for (const SourceSlot& slot : settings.slots) table.heading.back().push_back(slot.name);
  }
  // Among words alone, a row that spells the header again is data.
  if (std::ranges::none_of(table.columns, &Column::is_numeric)) table.heading.clear();
}

} // namespace rql::csv
