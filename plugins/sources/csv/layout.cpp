#include "layout.hpp"

#include <rql/names.hpp>
#include <rql/spelling.hpp>

#include "heading.hpp"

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

/// A mark is decimal if the column shows it to be, or failing that the other columns, or failing that the separator.
void settle_marks(Layout& layout, Rows data, std::span<const SourceSlot> slots) {
  DecimalMarks anywhere;
  for (const Row& row : data)
    for (std::size_t i = 0; i < std::min(row.cells.size(), layout.columns.size()); ++i) {
      layout.columns[i].marks.learn_from(row.cells[i]);
      anywhere.learn_from(row.cells[i]);
    }
  for (auto& [label, slot, marks] : layout.columns) {
    if (!marks.point && !marks.comma) marks = anywhere;
    if (marks.point && marks.comma) {
      marks = {};
    } else if (!marks.point && !marks.comma && layout.separator != ';') {
      marks.point = true;
    } else if (!marks.point && !marks.comma && !(slot && is_whole(slots[*slot].shape.type))) {
      marks = {.point = true, .comma = true};
    }
  }
}

/// Columns that have neither a heading nor a value, as a separator at the end of each row makes, do not count.
std::size_t count_columns(const Row* header, Rows data, std::size_t cells) {
  std::size_t width = header != nullptr ? header->width() : 0;
  const std::size_t most = header != nullptr ? header->cells.size() : cells;
  for (const Row& row : data) width = std::max(width, std::min(row.width(), most));
  return std::max<std::size_t>(width, 1);
}

/// Below a header, a blank in the only column is a NULL; below a title it is nothing. Only the name tells them apart.
void check_is_no_title(const Row& header, Rows data) {
  if (data.empty() || (data.front().line == header.last_line + 1 && data.front().width() != 0)) return;
  throw SourceError(
      format("this blank line is ambiguous: it is a NULL if {} is a header, and nothing if that is a title\n"
             "name the field '{}' to keep it as a NULL, or delete the line",
             csv::quoted(header.cells.front()), field_names(header.cells).front()),
      {header.last_line + 1, 1});
}

} // namespace

Layout find_layout(std::string_view text, std::span<const SourceSlot> slots) {
  if (text.starts_with("PK\x03\x04"))
    throw SourceError("this is a workbook or a ZIP archive, not text\nsave it as CSV");
  if (text.find('\0') != std::string_view::npos)
    throw SourceError("this is not CSV: it holds zero bytes, as a binary file does\nif it is text, save it as UTF-8");
  const DeclaredNames names(slots);
  const Sample sample = split_sample(text, names);
  if (sample.cells == 0)
    throw SourceError("the file is empty, or does not start with a table: no header or row was found");

  const Rows rows = sample.rows;
  const auto [header, is_named, lines_before_data] = find_heading(sample, names, slots);
  Layout layout{sample.separator, lines_before_data, {}};
  const Rows data(std::ranges::upper_bound(rows, layout.lines_before_data, {}, &Row::line), rows.end());
  std::size_t count = count_columns(header, data, sample.cells);
  if (header == nullptr && slots.size() > count && slots.size() <= sample.cells) count = slots.size();
  layout.columns.resize(count);
  for (std::size_t i = 0; header != nullptr && i < count; ++i) layout.columns[i].label = header->cells[i];

  layout.feeds_slots = is_named || count == slots.size();
  if (is_named) {
    match_by_name(layout.columns, *header, slots);
  } else if (layout.feeds_slots) {
    if (header != nullptr && count == 1) check_is_no_title(*header, data);
    for (std::size_t i = 0; i < count; ++i) layout.columns[i].slot = i;
  }
  settle_marks(layout, data, slots);
  return layout;
}

} // namespace rql::csv
