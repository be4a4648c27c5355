#include "layout.hpp"

#include <rql/names.hpp>
#include <rql/spelling.hpp>

#include "heading.hpp"
#include "time_column.hpp"

namespace rql::csv {
namespace {

using Rows = std::span<const Row>;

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
void settle_marks(Layout& layout, Rows data, std::span<const SourceSlot> slots, std::optional<char> stated) {
  DecimalMarks anywhere;
  for (const Row& row : data)
    for (std::size_t i = 0; !row.is_comment && i < std::min(row.cells.size(), layout.columns.size()); ++i) {
      layout.columns[i].marks.learn_from(row.cells[i]);
      anywhere.learn_from(row.cells[i]);
    }
  for (auto& [label, slot, marks, is_numeric, unit] : layout.columns) {
    if (!marks.point && !marks.comma) marks = anywhere;
    if (stated) {
      marks = {*stated == '.', *stated == ',', true};
    } else if (marks.point && marks.comma) {
      marks = {};
    } else if (!marks.point && !marks.comma && layout.dialect.separator != ';') {
      marks.point = true;
    } else if (!marks.point && !marks.comma && !(slot && is_whole(slots[*slot].shape.type))) {
      marks = {.point = true, .comma = true};
    }
  }
}

void find_numeric_columns(Layout& layout, Rows data, std::span<const SourceSlot> slots) {
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    Column& column = layout.columns[i];
    std::int64_t lead = 0;
    for (const Row& row : data)
      if (!row.is_comment && i < row.cells.size() && !is_null(row.cells[i]))
        lead += looks_numeric(row.cells[i]) ? 2 : -1;
    column.is_numeric = column.slot ? slots[*column.slot].shape.type != Type::string : lead > 0;
  }
}

/// Columns that have neither a heading nor a value, as a separator at the end of each row makes, do not count. Nor do
/// those that end with the row of units, where an oscilloscope keeps its settings.
std::size_t count_columns(const Heading& heading, Rows data, std::size_t cells) {
  const Row* const header = heading.header;
  std::size_t width = header != nullptr ? header->width() : 0;
  if (heading.units != nullptr && cells < width && heading.units->width() == width) width = 0;
  const std::size_t most = header != nullptr ? header->cells.size() : cells;
  for (const Row& row : data)
    if (!row.is_comment) width = std::max(width, std::min(row.width(), most));
  return std::max<std::size_t>(width, 1);
}

/// Below a header, a blank in the only column is a NULL; below a title it is nothing. Only the name tells them apart.
void check_is_no_title(const Row& header, Rows data, std::int64_t skipped) {
  if (data.empty() || (data.front().line == header.last_line + 1 && data.front().width() != 0)) return;
  throw SourceError(
      format("this blank line is ambiguous: it is a NULL if {} is a header, and nothing if that is a title\n"
             "if it is a header: WITH (header = true)\nif it is a title: WITH (skip = {})",
             csv::quoted(header.cells.front()), skipped + data.front().line - (data.front().width() != 0 ? 1 : 0)),
      {header.last_line + 1, 1});
}

void refuse_binary(std::string_view text) {
  if (text.starts_with("PK\x03\x04"))
    throw SourceError("this is a workbook or a ZIP archive, not text\nsave it as CSV");
  // Further down, zeros are what a power failure leaves in a log, and make a bad row.
  if (text.substr(0, length_of_lines(text, 2)).find('\0') != std::string_view::npos)
    throw SourceError("this is not CSV: it holds zero bytes, as a binary file does\nif it is text, save it as UTF-8");
}

/// A separator that is never guessed, but that would make a table of numbers of what seems to be one column.
std::optional<Sample> sample_by_rare_separator(std::string_view text, std::size_t slots, const Settings& settings) {
  for (const char separator : {'|', ' '}) {
    Sample sample = split_sample(text, {separator, settings.has_quotes});
    const auto is_table_row = [&](const Row& row) {
      return !row.is_comment && row.cells.size() == sample.cells && row.count(is_number) >= (slots > 1 ? 1 : 2);
    };
    const auto rows = static_cast<std::size_t>(std::ranges::count_if(sample.rows, is_table_row));
    if (sample.cells > 1 && rows != 0 &&
        2 * rows >= sample.rows.size() - std::ranges::count(sample.rows, true, &Row::is_comment))
      return sample;
  }
  return std::nullopt;
}

Sample choose_sample(std::string_view text, std::span<const SourceSlot> slots, const Settings& settings,
                     Layout& layout) {
  Sample sample = best_sample(text, DeclaredNames(slots), settings);
  if (sample.cells == 0)
    throw SourceError("the file is empty, or does not start with a table: no header or row was found");
  const bool may_be_one_column = slots.size() == 1 && (slots[0].shape.type == Type::string || settings.decimal_mark);
  if (sample.cells > 1 || settings.separator || may_be_one_column) return sample;
  std::optional<Sample> other = sample_by_rare_separator(text, slots.size(), settings);
  if (!other) return sample;
  if (!slots.empty())
    throw SourceError(format("no comma, semicolon or tab separates the cells\nsay what does: WITH (separator = '{}')",
                             other->dialect.separator));
  layout.needs_separator = true;
  return *std::move(other);
}

void remark_on_heading(Layout& layout, const Heading& heading, Rows rows, const Settings& settings) {
  if (heading.units != nullptr && !settings.rows_of_units)
    layout.remarks.push_back(
        {false, "this row of units was skipped\nif it is data: WITH (units = 0)", {heading.units->line, 1}});
  if (settings.has_header) return;
  const auto title = std::ranges::find_if(rows, [](const Row& row) { return !row.is_comment && row.width() != 0; });
  if (heading.header == nullptr && title != rows.end() && title->line <= heading.lines)
    layout.remarks.push_back({false,
                              format("what stands above line {} was taken for a title, and skipped\n"
                                     "if these are bad rows: WITH (header = false)",
                                     settings.skipped_lines + heading.lines + 1),
                              {title->line, 1}});
  if (heading.header != nullptr && counts_from_zero(*heading.header, 1) && heading.header->cells[0].empty())
    layout.remarks.push_back({false,
                              "this row numbers the columns, as pandas does, so it was taken for a header\n"
                              "if it is data: WITH (header = false)",
                              {heading.header->line, 1}});
  const auto has_point = [](std::string_view cell) { return cell.find('.') != std::string_view::npos; };
  if (heading.header == nullptr && rows.size() > 1 && counts_from_zero(rows[0], 0) &&
      rows[1].count(has_point) == rows[0].cells.size())
    layout.remarks.push_back({true,
                              "this row was read as data, but it may only number the columns, as pandas does\n"
                              "if it is a header: WITH (header = true)",
                              {rows[0].line, 1}});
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

Layout find_layout(std::string_view text, std::span<const SourceSlot> slots, const Settings& settings) {
  refuse_binary(text);
  Layout layout;
  const Sample sample = choose_sample(text, slots, settings, layout);
  const Rows rows = sample.rows;
  const Heading heading = find_heading(sample, DeclaredNames(slots), slots, settings);
  const Row* const header = heading.header;
  layout.dialect = sample.dialect;
  layout.lines_before_data = std::max(heading.lines, text.starts_with("sep=") ? rows[0].line - 1 : 0);
  layout.ends_with_header = header != nullptr && heading.units == nullptr;
  remark_on_heading(layout, heading, rows, settings);

  const Rows data(std::ranges::upper_bound(rows, layout.lines_before_data, {}, &Row::line), rows.end());
  std::size_t count = count_columns(heading, data, sample.cells);
  if (header == nullptr && slots.size() > count && slots.size() <= sample.cells) count = slots.size();
  layout.columns.resize(count);
  for (std::size_t i = 0; header != nullptr && i < count; ++i) layout.columns[i].label = header->cells[i];
  for (std::size_t i = 0; heading.units != nullptr && i < std::min(count, heading.units->cells.size()); ++i)
    layout.columns[i].unit = heading.units->cells[i];

  std::optional<std::size_t> time;
  if (settings.time_column) time = stated_time_column(layout, *settings.time_column);
  if (heading.is_named) match_by_name(layout.columns, *header, slots);
  layout.feeds_slots = heading.is_named || match_by_position(layout, slots.size(), time);
  if (layout.feeds_slots && !heading.is_named && header != nullptr && count == 1 && !settings.has_header)
    check_is_no_title(heading.units != nullptr ? *heading.units : *header, data, settings.skipped_lines);

  settle_marks(layout, data, slots, settings.decimal_mark);
  find_numeric_columns(layout, data, slots);
  keep_heading(layout, Rows(rows.begin(), data.begin()), slots);
  layout.time = time ? describe_time_column(layout, *time, data, settings) : likely_time_column(layout, data, settings);
  return layout;
}

} // namespace rql::csv
