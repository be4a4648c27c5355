#include "time_column.hpp"

#include <rql/names.hpp>

namespace rql::csv {
namespace {

constexpr std::int64_t seconds_in_a_day = 86400;

bool is_time_of_day(const Instant& time) { return time.whole >= 0 && time.whole <= seconds_in_a_day; }

std::vector<std::string> labels_of(const Layout& layout) {
  std::vector<std::string> labels;
  for (const Column& column : layout.columns) labels.push_back(column.label);
  return labels;
}

std::optional<Instant> parse_time(std::string_view cell, const TimeColumn& column, DecimalMarks marks) {
  return column.is_calendar ? parse_calendar_time(cell, column.dates) : parse_number_time(cell, marks);
}

/// Whether a column holds times, and nearly all of its changes are rises.
bool rises(const Layout& layout, const TimeColumn& column, std::span<const Row> data) {
  std::size_t times = 0;
  std::size_t ups = 0;
  std::size_t downs = 0;
  Instant last;
  for (const Row& row : data) {
    if (row.is_comment || column.index >= row.cells.size()) continue;
    auto time = parse_time(row.cells[column.index], column, layout.columns[column.index].marks);
    if (!time) continue;
    if (times != 0) time = column.following(last, *time);
    if (times++ != 0 && *time - last != 0) ++(*time - last > 0 ? ups : downs);
    last = *time;
  }
  return 2 * times > data.size() && (times == 1 || ups > downs);
}

bool holds_times_of_day(const Layout& layout, std::size_t index, std::span<const Row> data) {
  if (data.empty() || index >= data.front().cells.size() || !layout.columns[index].is_numeric) return false;
  const std::string& cell = data.front().cells[index];
  const std::optional<Instant> time = is_number(cell) ? std::nullopt : parse_calendar_time(cell, DateOrder::unknown);
  return time && is_time_of_day(*time);
}

} // namespace

Instant TimeColumn::following(const Instant& last, Instant time) const {
  if (is_calendar && is_time_of_day(time) && last - time > 0)
    time.whole += (last.whole - time.whole + seconds_in_a_day / 2) / seconds_in_a_day * seconds_in_a_day;
  return time;
}

bool is_calendar_time(std::string_view cell) {
  return parse_calendar_time(cell, DateOrder::day_first) || parse_calendar_time(cell, DateOrder::month_first);
}

std::size_t stated_time_column(const Layout& layout, const std::string& name) {
  const std::vector<std::string> labels = labels_of(layout);
  const std::vector<std::string> written = field_names(labels);
  if (const auto exact = std::ranges::find(labels, name); exact != labels.end()) return exact - labels.begin();
  std::string all;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    for (const std::string& spelling : {labels[i], written[i], std::to_string(i + 1)})
      if (lower_case(spelling) == lower_case(name)) return i;
    all += (all.empty() ? "" : ", ") + written[i];
  }
  throw SourceError(
      format("the option 'time' names {}, but there is no such column\nthe columns are {}", csv::quoted(name), all));
}

TimeColumn describe_time_column(const Layout& layout, std::size_t index, std::span<const Row> data,
                                const Settings& settings) {
  const auto has_date = [&](const Row& row) {
    return index < row.cells.size() && !is_number(row.cells[index]) && is_calendar_time(row.cells[index]);
  };
  if (std::ranges::any_of(data.first(std::min<std::size_t>(data.size(), 5)), has_date))
    return {index, true, 1.0, settings.dates};
  const TimeUnit* labelled = unit_in_label(layout.columns[index].unit);
  if (labelled == nullptr) labelled = unit_in_label(layout.columns[index].label);
  if (settings.time_unit || labelled == nullptr) return {index, false, settings.time_unit};
  return {index, false, labelled->seconds};
}

std::optional<TimeColumn> likely_time_column(const Layout& layout, std::span<const Row> data,
                                             const Settings& settings) {
  // Times come early in a row, and a table may be very wide.
  constexpr std::size_t most_columns = 64;
  for (std::size_t i = 0; i < std::min(layout.columns.size(), most_columns); ++i) {
    const TimeColumn column = describe_time_column(layout, i, data, settings);
    // A column of dates that stands before one of times of day would give one time a day.
    if (column.is_calendar && i + 1 < layout.columns.size() && holds_times_of_day(layout, i + 1, data)) continue;
    if ((column.is_calendar || names_time(layout.columns[i].label)) && rises(layout, column, data)) return column;
  }
  return std::nullopt;
}

std::string time_options(const Layout& layout, const TimeColumn& column, double unit) {
  const std::string& label = layout.columns[column.index].label;
  const std::vector<std::string> labels = labels_of(layout);
  const auto is_plain = [](char c) { return c >= ' ' && c < '\x7F' && c != '(' && c != ')'; };
  const bool is_clear =
      !label.empty() && std::ranges::all_of(label, is_plain) && std::ranges::count(labels, label) == 1;
  std::string options = "time = " + string_literal(is_clear ? label : field_names(labels)[column.index]);
  for (const TimeUnit& each : time_units)
    if (each.seconds == unit && (unit != 1 || column.unit.value_or(1) != 1))
      options += format(", time_unit = '{}'", each.name);
  return options;
}

std::optional<Instant> parse_time(std::string_view cell, const Layout& layout) {
  return parse_time(cell, *layout.time, layout.columns[layout.time->index].marks);
}

} // namespace rql::csv
