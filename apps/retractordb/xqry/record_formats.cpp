#include "apps/retractordb/xqry/record_formats.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <deque>

#include <fmt/format.h>

#include "apps/retractordb/plain_value.hpp"
#include "core/present/printable.hpp"

namespace rql::xqry {
namespace {

constexpr std::int64_t widest_plot = 1'000'000;

/// `element_pattern` makes the name of an array's element from the field's name and the element's number.
std::vector<std::string> slot_names(const value::Schema& schema, std::string_view element_pattern) {
  std::vector<std::string> names;
  for (const value::Field& field : schema)
    for (std::int64_t element = 0; element < field.count; ++element)
      names.push_back(field.count == 1 ? field.name : fmt::format(fmt::runtime(element_pattern), field.name, element));
  return names;
}

std::string replaced(std::string text, std::string_view unwanted, char replacement) {
  std::ranges::replace_if(text, [&](char c) { return unwanted.find(c) != std::string_view::npos; }, replacement);
  return text;
}

/// For the formats that have no quoting, and in which white space ends a value.
std::string one_word(const std::string& text) { return present::printable(replaced(text, " \t\n\v\f\r", '_')); }

/// The line protocol has no way to write a line break, so printable() spells those out.
std::string with_backslashes(const std::string& text, std::string_view special) {
  std::string escaped;
  for (const char c : text) escaped.append(special.find(c) != std::string_view::npos ? 1 : 0, '\\').push_back(c);
  return present::printable(escaped, "\t");
}

/// Graphite, InfluxDB and gnuplot have no NaN and no infinity to store or draw, so to them those are as NULL.
bool is_missing(const value::Scalar& value) {
  if (const auto* const number = std::get_if<double>(&value)) return !std::isfinite(*number);
  if (const auto* const number = std::get_if<float>(&value)) return !std::isfinite(*number);
  return value::is_null(value);
}

template <class Unit>
std::int64_t unix_time() {
  return std::chrono::duration_cast<Unit>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string plot_command(const value::Schema& schema) {
  constexpr std::array colours{"red",   "blue", "green",  "orange", "purple",
                               "brown", "pink", "yellow", "cyan",   "magenta"};
  std::vector<std::string> curves;
  for (const std::string& name : slot_names(schema, "{}[{}]"))
    curves.push_back(fmt::format("'-' u 1:2 t '[{}]' w lines lc rgb '{}'", replaced(name, "_", '-'),
                                 colours[curves.size() % colours.size()]));
  return fmt::format("plot {}\r\n", fmt::join(curves, ", "));
}

} // namespace

Printer raw_printer(bool hide_null_records) {
  return {"", [=](const value::Row& row) {
            std::string line;
            if (hide_null_records && std::ranges::all_of(row, value::is_null)) return line;
            for (const value::Scalar& each : row) line += present::printable(retractordb::plain_text(each), "\t") + ' ';
            return line + "\r\n";
          }};
}

Printer graphite_printer(const ipc::StreamInfo& stream) {
  const std::string prefix = one_word(replaced(stream.name, ".;", '_'));
  return {"", [prefix, names = slot_names(stream.schema, "{}.{}")](const value::Row& row) {
            const std::int64_t now = unix_time<std::chrono::seconds>();
            std::string lines;
            for (std::size_t slot = 0; slot < row.size(); ++slot)
              if (const std::string word = one_word(present::decimal_text(row[slot]));
                  !is_missing(row[slot]) && !word.empty())
                lines += fmt::format("{}.{} {} {}\n", prefix, names[slot], word, now);
            return lines;
          }};
}

Printer influxdb_printer(const ipc::StreamInfo& stream) {
  const std::string measurement = with_backslashes(stream.name, ", ");
  return {"", [measurement, names = slot_names(stream.schema, "{}_{}")](const value::Row& row) {
            std::vector<std::string> fields;
            for (std::size_t slot = 0; slot < row.size(); ++slot) {
              if (const auto* text = std::get_if<std::string>(&row[slot]))
                fields.push_back(fmt::format("{}=\"{}\"", names[slot], with_backslashes(*text, "\"\\")));
              else if (!is_missing(row[slot]))
                fields.push_back(fmt::format("{}={}", names[slot], present::decimal_text(row[slot])));
            }
            if (fields.empty()) return std::string();
            return fmt::format("{} {} {}\n", measurement, fmt::join(fields, ","),
                               unix_time<std::chrono::nanoseconds>());
          }};
}

PlotFrame PlotFrame::parse(std::string_view text) {
  std::vector<std::int64_t> numbers;
  bool is_valid = true;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(",:", start), text.size());
    const auto outcome = std::from_chars(text.data() + start, text.data() + end, numbers.emplace_back());
    is_valid &= outcome.ec == std::errc() && outcome.ptr == text.data() + end;
    start = end + 1;
  }
  if (numbers.size() == 2) numbers.insert(numbers.begin() + 1, 0);
  if (!is_valid || numbers.size() != 3 || numbers[0] < 1 || numbers[0] > widest_plot || numbers[1] >= numbers[2])
    throw Error(
        Fault::usage, fmt::format("--gnuplot: '{}' is not X,Y or X,YMIN,YMAX", abridged(text)), {},
        {fmt::format("give whole numbers, with X from 1 to {} and YMIN, by default 0, below YMAX", widest_plot)});
  return {numbers[0], numbers[1], numbers[2]};
}

Printer gnuplot_printer(const ipc::StreamInfo& stream, const PlotFrame& frame) {
  std::string opening = fmt::format(
      "set term qt noraise\nset style fill transparent solid 0.5\nset xrange [{}:{}]\nset yrange [{}:{}]\n"
      "set ticslevel 0\nset hidden3d\nset view 60,30\n",
      frame.right_to_left ? frame.width : 0, frame.right_to_left ? 0 : frame.width, frame.bottom, frame.top);
  return {std::move(opening), [width = frame.width, command = plot_command(stream.schema),
                               columns = std::vector<std::deque<std::string>>(value::slot_count(stream.schema))](
                                  const value::Row& row) mutable {
            std::string text = command;
            for (std::size_t slot = 0; slot < row.size(); ++slot) {
              std::deque<std::string>& column = columns[slot];
              const std::string word = one_word(present::decimal_text(row[slot]));
              column.push_front(is_missing(row[slot]) || word.empty() ? "NaN" : word);
              if (std::ssize(column) > width) column.pop_back();
              for (std::size_t age = 0; age < column.size(); ++age) text += fmt::format("{} {}\r\n", age, column[age]);
              text += "e\r\n";
            }
            return text;
          }};
}

} // namespace rql::xqry
