#include "layout.hpp"

#include <utility>

#include <rql/names.hpp>
#include <rql/spelling.hpp>

namespace rql::csv {
namespace {

[[noreturn]] void fail_to_find(const SourceSlot& slot, const Row& header) {
  NearestName nearest(slot.name);
  std::string all;
  for (const std::string& name : field_names(header.cells)) {
    nearest.consider(name);
    all += (all.empty() ? "" : ", ") + name;
  }
  throw SourceError(format("the header has no column '{}', though other fields match by name\n{}the columns are {}",
                           slot.name, nearest.best().empty() ? "" : format("did you mean '{}'?\n", nearest.best()),
                           all),
                    {header.line, 1});
}

void match_by_name(std::vector<Column>& columns, const Row& header, std::span<const SourceSlot> slots) {
  // A name is sought as it stands, then in any case, then as `rql declare` would write it.
  std::array<std::multimap<std::string, std::size_t>, 3> spellings;
  const std::vector<std::string> written = field_names(header.cells);
  for (std::size_t i = 0; i < std::min(columns.size(), written.size()); ++i) {
    spellings[0].emplace(header.cells[i], i);
    spellings[1].emplace(lower_case(header.cells[i]), i);
    spellings[2].emplace(lower_case(written[i]), i);
  }
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const std::string& name = slots[slot].name;
    auto found = spellings[0].equal_range(name);
    for (std::size_t i = 1; i < spellings.size() && found.first == found.second; ++i)
      found = spellings[i].equal_range(lower_case(name));
    if (found.first == found.second) fail_to_find(slots[slot], header);
    const std::size_t column = found.first->second;
    if (const auto twin = std::next(found.first); twin != found.second)
      throw SourceError(
          format("the field '{}' is ambiguous: columns {} and {} both have that name\ncall it '{}' or '{}'", name,
                 column + 1, twin->second + 1, written[column], written[twin->second]),
          {header.line, static_cast<std::int64_t>(twin->second) + 1});
    if (const auto other = std::exchange(columns[column].slot, slot))
      throw SourceError(format("the fields '{}' and '{}' both match column {}", slots[*other].name, name, column + 1),
                        {header.line, static_cast<std::int64_t>(column) + 1});
  }
}

/// A column of times that the option names need not be declared.
bool match_by_position(Layout& layout, std::size_t slots, std::optional<std::size_t> time) {
  if (layout.columns.size() == slots) time.reset();
  if (layout.columns.size() != slots + (time ? 1 : 0) || slots == 0) return false;
  for (std::size_t i = 0, slot = 0; i < layout.columns.size(); ++i)
    if (i != time) layout.columns[i].slot = slot++;
  return true;
}

/// A mark is decimal if the column shows it to be, or failing that the other columns, or failing that the separator.
void settle_marks(Layout& layout, Rows data, const Settings& settings) {
  DecimalMarks anywhere;
  for (const Row& row : data)
    for (std::size_t i = 0; i < std::min(row.cells.size(), layout.columns.size()); ++i) {
      layout.columns[i].marks.learn_from(row.cells[i]);
      anywhere.learn_from(row.cells[i]);
    }
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    DecimalMarks& marks = layout.columns[i].marks;
    if (!marks.point && !marks.comma) marks = anywhere;
    if (const auto stated = settings.decimal_mark) {
      marks = {*stated == '.', *stated == ',', true};
    } else if (marks.point && marks.comma) {
      marks = {};
    } else if (!marks.point && !marks.comma) {
      // Nobody who writes 940 without decimals writes 1.18 as 1.180.
      const auto has = [&](auto test) {
        return std::ranges::any_of(data, test, [&](auto& row) { return row.cell(i); });
      };
      const bool may_be_grouped =
          has([](std::string_view cell) { return cell.size() > 1 && std::ranges::all_of(cell, is_digit); }) &&
          has([](std::string_view cell) { return cell.ends_with('0') && cell.find_first_of(".,") < cell.size(); });
      const auto slot = layout.columns[i].slot;
      marks.point = layout.dialect.separator != ';' && !may_be_grouped;
      marks.comma =
          layout.dialect.separator == ';' && !may_be_grouped && !(slot && is_whole(settings.slots[*slot].shape.type));
    }
  }
}

/// Columns that have neither a heading nor a value, as a separator at the end of each row makes, do not count.
std::size_t count_columns(const Row* header, Rows data, std::size_t cells, std::size_t slots) {
  std::size_t width = 1;
  for (const Row& row : data)
    width = std::max(width, std::min(row.width(), header != nullptr ? header->cells.size() : cells));
  if (header == nullptr) return slots > width && slots <= cells ? slots : width;
  return slots == width && cells < header->width() ? width : std::max(width, header->width());
}

/// One short row may be damaged. Where many are, their writer leaves out the last cells when they are empty.
std::size_t count_least_cells(Rows data, std::size_t columns) {
  std::map<std::size_t, std::size_t> rows_by_cells;
  for (const Row& row : data)
    if (row.cells.size() > 1 && row.count(is_value) != 0) ++rows_by_cells[row.cells.size()];
  for (const auto& [cells, rows] : rows_by_cells)
    if (rows >= 2 && 4 * rows >= data.size()) return std::min(cells, columns);
  return columns;
}

/// R numbers its rows in quotes, in a first column that its header leaves out.
bool has_row_names(const Row& header, Rows data) {
  return !data.empty() && std::ranges::all_of(data, [&](const Row& row) {
    return row.cells.size() == header.cells.size() + 1 && row.starts_with_quote &&
           row.cells[0] == std::to_string(&row - data.data() + 1);
  });
}

/// Below a header, a blank in the only column is a NULL; below a title it is nothing. Only the name tells them apart.
void check_is_no_title(const Row& header, Rows data) {
  if (data.empty() || (data.front().line == header.last_line + 1 && data.front().width() != 0)) return;
  stop(format("this blank line is ambiguous: it is a NULL if {} is a header, and nothing if that is a title",
              csv::quoted(header.cells.front())),
       {{"if it is a header", "header = true"},
        {"if it is a title", format("skip = {}", data.front().line - (data.front().width() != 0 ? 1 : 0))}},
       {header.last_line + 1, 1});
}

void remark_on_heading(Layout& layout, const Heading& heading, Rows above_data, const Settings& settings) {
  const auto remark = [&](const Row& row, std::string what, Reading otherwise) {
    layout.remarks.push_back({offer(std::move(what), {std::move(otherwise)}), {row.line, 1}});
  };
  if (heading.units != nullptr && !settings.rows_of_units)
    remark(*heading.units, "this row of units was skipped", {"if it is data", "units = 0"});
  if (settings.has_header) return;
  const auto title =
      std::ranges::find_if(above_data, [](const Row& row) { return !row.is_comment && row.width() != 0; });
  if (heading.header == nullptr && title != above_data.end())
    remark(*title, format("what stands above line {} was taken for a title, and skipped", heading.last_line + 1),
           {"if these are bad rows", "header = false"});
  if (heading.header != nullptr && heading.header->cells[0].empty() && heading.header->cell(1) == "0")
    remark(*heading.header, "this row numbers the columns, as pandas does, so it was taken for a header",
           {"if it is data", "header = false"});
}

/// The first rows of the series that the option names, which need not be among the first of the file.
std::vector<Row> rows_of_series(const Layout& layout, std::vector<Row> data, const Settings& settings) {
  constexpr std::size_t most_rows = 1000;
  std::erase_if(data, [&](const Row& row) { return row.cell(*layout.series_column) != settings.series->value; });
  if (settings.is_live || data.size() > 1) return data;
  data.clear();
  for_each_row(layout, settings, [&](const SplitRow& row) { return data.emplace_back(row), data.size() < most_rows; });
  if (data.empty())
    throw SourceError(format("no row has {} in the column {}", csv::quoted(settings.series->value),
                             csv::quoted(settings.series->column)));
  return data;
}

std::vector<std::string> labels_of(const Layout& layout) {
  std::vector<std::string> labels;
  for (const Column& column : layout.columns) labels.push_back(column.label);
  return labels;
}

/// Among words alone, a row that spells the header again is data.
void keep_heading(Layout& layout, Rows above_data, std::span<const SourceSlot> slots) {
  constexpr std::size_t most_rows = 100;
  if (std::ranges::none_of(layout.columns, &Column::is_numeric)) return;
  for (const Row& row : above_data.last(std::min(above_data.size(), most_rows)))
    if (row.count(is_number) + row.count(is_null) < row.cells.size()) layout.heading.push_back(row.cells);
  // A device that was joined while it ran sends its header for the first time when it restarts.
  if (!above_data.empty() || slots.empty()) return;
  layout.heading.emplace_back();
  for (const SourceSlot& slot : slots) layout.heading.back().push_back(slot.name);
}

} // namespace

std::size_t Layout::find_column(std::string_view option, const std::string& name) const {
  const std::vector<std::string> labels = labels_of(*this);
  const std::vector<std::string> written = field_names(labels);
  if (const auto exact = std::ranges::find(labels, name); exact != labels.end()) return exact - labels.begin();
  std::string all;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    for (const std::string& spelling : {labels[i], written[i], std::to_string(i + 1)})
      if (lower_case(spelling) == lower_case(name)) return i;
    all += (all.empty() ? "" : ", ") + written[i];
  }
  throw SourceError(format("the option '{}' names {}, but there is no such column\nthe columns are {}", option,
                           csv::quoted(name), all));
}

std::string Layout::name_of(std::size_t column) const {
  const std::vector<std::string> labels = labels_of(*this);
  const std::string& label = labels[column];
  const auto is_plain = [](char c) { return c >= ' ' && c < '\x7F' && c != '(' && c != ')' && c != '='; };
  const bool is_clear =
      !label.empty() && std::ranges::all_of(label, is_plain) && std::ranges::count(labels, label) == 1;
  return is_clear ? label : field_names(labels)[column];
}

Layout find_layout(std::string_view text, std::int64_t skipped_lines, const Settings& settings) {
  // Further down, zeros are what a power failure leaves in a log, and make a bad row.
  if (text.substr(0, length_of_lines(text, 2)).find('\0') != std::string_view::npos)
    throw SourceError("this is not CSV: it holds zero bytes, as a workbook or another binary file does\n"
                      "save it as CSV in UTF-8");
  const Sample sample = best_sample(text, skipped_lines, settings);
  if (sample.cells == 0)
    throw SourceError("the file is empty, or does not start with a table: no header or row was found");
  const Rows rows = sample.rows;
  const std::span<const SourceSlot> slots = settings.slots;
  const Heading heading = find_heading(sample, settings);
  Layout layout;
  layout.dialect = sample.dialect;
  layout.lines_before_data = std::max(heading.last_line, text.starts_with("sep=") ? rows[0].line - 1 : skipped_lines);
  layout.ends_with_header = heading.header != nullptr && heading.units == nullptr;
  const Rows above_data(rows.begin(), std::ranges::upper_bound(rows, layout.lines_before_data, {}, &Row::line));
  remark_on_heading(layout, heading, above_data, settings);

  std::vector<Row> data(above_data.end(), rows.end());
  std::erase_if(data, [](const Row& row) { return row.is_comment; });
  std::optional<Row> header;
  if (heading.header != nullptr) header = *heading.header;
  if (header && (settings.has_row_names || has_row_names(*header, data))) header->cells.emplace(header->cells.begin());
  const std::size_t named = header ? DeclaredNames(slots).matches(*header) : 0;
  const std::size_t count =
      count_columns(header ? &*header : nullptr, data, sample.cells, named == 0 ? slots.size() : 0);
  layout.least_cells = settings.has_short_rows ? 1 : count_least_cells(data, count);
  const std::vector<bool> holds_values = columns_of_values(data, count);
  for (std::size_t i = 0; i < count; ++i)
    layout.columns.push_back({.label = std::string(header ? header->cell(i) : ""),
                              .unit = std::string(heading.units != nullptr ? heading.units->cell(i) : ""),
                              .holds_values = holds_values[i]});

  std::optional<std::size_t> time;
  if (settings.time_column) time = layout.find_column("time", *settings.time_column);
  if (heading.is_named) match_by_name(layout.columns, *header, slots);
  layout.feeds_slots = heading.is_named || match_by_position(layout, slots.size(), time);
  if (layout.feeds_slots && !heading.is_named && header && count == 1 && !settings.has_header)
    check_is_no_title(heading.units != nullptr ? *heading.units : *header, data);

  settle_marks(layout, data, settings);
  for (Column& column : layout.columns)
    column.is_numeric = column.slot ? slots[*column.slot].shape.type != Type::string : column.holds_values;
  layout.has_rows_of_totals = !data.empty() && std::any_of(data.begin(), data.end() - 1,
                                                           [](const Row& row) { return names_total(row.cells[0]); });
  if (settings.series) {
    layout.series_column = layout.find_column("series", settings.series->column);
    data = rows_of_series(layout, std::move(data), settings);
  }
  layout.time = find_time_column(layout, data, settings);
  if (layout.time) layout.columns[layout.time->index].is_numeric = true;
  if (layout.time && layout.time->date_index) layout.columns[*layout.time->date_index].is_numeric = true;
  keep_heading(layout, above_data, slots);
  return layout;
}

} // namespace rql::csv
