// The forms in which xqry prints the records of a stream that it follows. They claim no extension.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <deque>

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <rql/format.hpp>
#include <rql/printable.hpp>

#include "../common/table_text.hpp"

namespace {

using namespace rql;

std::string replaced(std::string text, std::string_view unwanted, char replacement) {
  std::ranges::replace_if(text, [&](char c) { return unwanted.find(c) != std::string_view::npos; }, replacement);
  return text;
}

/// For the formats that have no quoting, and in which white space ends a value.
std::string one_word(const std::string& text) { return printable(replaced(text, " \t\n\v\f\r", '_')); }

template <class Unit>
std::int64_t unix_time() {
  return std::chrono::duration_cast<Unit>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// One slot of one record.
struct Cell {
  const RecordBatch& records;
  std::size_t row;
  std::size_t slot;
  Type type;

  bool is_null() const { return records.is_null(row, slot); }
  double number() const { return records.number(row, slot); }
  /// Graphite, InfluxDB and gnuplot have no NaN and no infinity to store or draw, so to them those are as NULL.
  bool is_missing() const { return is_null() || !std::isfinite(number()); }

  /// A RATIONAL is a decimal, or if `is_exact` n/d.
  std::string text(bool is_exact = false) const {
    if (type == Type::string) return std::string(records.text(row, slot));
    std::array<char, longest_number> digits{};
    return {digits.data(), put_number(digits.data(), records, row, slot, type, is_exact)};
  }
};

/// Makes a writer of a Form, whose `record` gives the text of a record's cells.
template <class Form>
class ByRecord {
public:
  ByRecord(const ExportFile& file, ExportOutput& out) : file_(file), form_(file, out) {}

  void write(const RecordBatch& records, ExportOutput& out) {
    for (std::size_t row = 0; row < records.size(); ++row) {
      std::vector<Cell> cells;
      for (const ExportSlot& slot : file_.slots()) cells.push_back({records, row, cells.size(), slot.shape.type});
      out.append(form_.record(cells));
    }
  }

private:
  const ExportFile& file_;
  Form form_;
};

/// The slots' names, where the element "v[0]" has this character in the place of its brackets.
std::vector<std::string> names_with(const ExportFile& file, char separator) {
  std::vector<std::string> names = slot_names(file);
  for (std::string& name : names)
    if (name.ends_with(']')) name = replaced(name.substr(0, name.size() - 1), "[", separator);
  return names;
}

struct Raw {
  Raw(const ExportFile& /*file*/, ExportOutput& out) : hides_nulls(*out.option<bool>("hide_nulls")) {}

  std::string record(const std::vector<Cell>& cells) const {
    if (hides_nulls && std::ranges::all_of(cells, &Cell::is_null)) return "";
    std::string line;
    for (const Cell& cell : cells) line += (cell.is_null() ? "null" : text_of(cell)) + ' ';
    return line + "\r\n";
  }

  static std::string text_of(const Cell& cell) {
    if (cell.type != Type::float32 && cell.type != Type::float64) return printable(cell.text(true), "\t");
    std::array<char, longest_number> digits{};
    std::snprintf(digits.data(), digits.size(), "%g", cell.number());
    return digits.data();
  }

  bool hides_nulls;
};

struct Graphite {
  Graphite(const ExportFile& file, ExportOutput& /*out*/)
      : prefix(one_word(replaced(file.stream(), ".;", '_'))), names(names_with(file, '.')) {}

  std::string record(const std::vector<Cell>& cells) const {
    const std::int64_t now = unix_time<std::chrono::seconds>();
    std::string lines;
    for (const Cell& cell : cells)
      if (const std::string word = one_word(cell.text()); !cell.is_missing() && !word.empty())
        lines += format("{}.{} {} {}\n", prefix, names[cell.slot], word, now);
    return lines;
  }

  std::string prefix;
  std::vector<std::string> names;
};

struct InfluxDb {
  InfluxDb(const ExportFile& file, ExportOutput& /*out*/)
      : measurement(with_backslashes(file.stream(), ", ")), names(names_with(file, '_')) {}

  std::string record(const std::vector<Cell>& cells) const {
    std::string fields;
    for (const Cell& cell : cells) {
      if (cell.is_missing()) continue;
      fields += format("{}{}=", fields.empty() ? "" : ",", names[cell.slot]);
      fields += cell.type == Type::string ? format("\"{}\"", with_backslashes(cell.text(), "\"\\")) : cell.text();
    }
    return fields.empty() ? "" : format("{} {} {}\n", measurement, fields, unix_time<std::chrono::nanoseconds>());
  }

  /// The line protocol has no way to write a line break, so printable() spells those out.
  static std::string with_backslashes(const std::string& text, std::string_view special) {
    std::string escaped;
    for (const char c : text) escaped.append(special.find(c) != std::string_view::npos ? 1 : 0, '\\').push_back(c);
    return printable(escaped, "\t");
  }

  std::string measurement;
  std::vector<std::string> names;
};

struct Gnuplot {
  Gnuplot(const ExportFile& file, ExportOutput& out)
      : width(*out.option<std::int64_t>("width")), curves(file.slots().size()) {
    const bool is_mirrored = *out.option<bool>("right_to_left");
    out.append(format("set term qt noraise\nset style fill transparent solid 0.5\nset xrange [{}:{}]\n"
                      "set yrange [{}:{}]\nset ticslevel 0\nset hidden3d\nset view 60,30\n",
                      is_mirrored ? width : 0, is_mirrored ? 0 : width, *out.option<std::int64_t>("bottom"),
                      *out.option<std::int64_t>("top")));
    constexpr std::array colours{"red",   "blue", "green",  "orange", "purple",
                                 "brown", "pink", "yellow", "cyan",   "magenta"};
    for (std::size_t slot = 0; slot < curves.size(); ++slot)
      command += format("{} '-' u 1:2 t '[{}]' w lines lc rgb '{}'", slot == 0 ? "plot" : ",",
                        replaced(file.slots()[slot].name, "_", '-'), colours[slot % colours.size()]);
  }

  std::string record(const std::vector<Cell>& cells) {
    std::string text = command + "\r\n";
    for (const Cell& cell : cells) {
      std::deque<std::string>& curve = curves[cell.slot];
      const std::string word = one_word(cell.text());
      curve.push_front(cell.is_missing() || word.empty() ? "NaN" : word);
      if (std::ssize(curve) > width) curve.pop_back();
      for (std::size_t age = 0; age < curve.size(); ++age) text += format("{} {}\r\n", age, curve[age]);
      text += "e\r\n";
    }
    return text;
  }

  std::int64_t width;
  std::vector<std::deque<std::string>> curves;
  std::string command;
};

struct JsonEvents {
  JsonEvents(const ExportFile& file, ExportOutput& /*out*/)
      : stream(json_string(file.stream())), has_gaps(file.is_filtered()) {}

  std::string record(const std::vector<Cell>& cells) const {
    std::string line = R"({"version":1,"event":"record","stream":)" + stream;
    if (has_gaps) line += format(R"(,"index":{})", cells[0].records.index(cells[0].row));
    line += R"(,"values":[)";
    for (const Cell& cell : cells)
      line.append(cell.slot > 0 ? "," : "").append(cell.is_null() ? "null" : json_string(cell.text(true)));
    return line + "]}\n";
  }

  static std::string json_string(std::string_view text) {
    std::string valid;
    while (!text.empty()) {
      const Character next = take_character(text);
      valid += next.valid ? std::string(next.bytes) : printable(next.bytes);
    }
    rapidjson::StringBuffer json;
    rapidjson::Writer<rapidjson::StringBuffer>(json).String(valid.data(), valid.size());
    return {json.GetString(), json.GetSize()};
  }

  std::string stream;
  /// Whether the records lie only at some indices, so that each must tell its own.
  bool has_gaps;
};

} // namespace

RQL_WRITER(ByRecord<Raw>, .name = "raw", .summary = "Prints values as RetractorDB does.",
           .options = {option<bool>("hide_nulls", "whether a record that is all NULL is left out", "false")})
RQL_WRITER(ByRecord<Graphite>, .name = "graphite", .summary = "Prints Graphite's lines, with the time of printing.")
RQL_WRITER(ByRecord<InfluxDb>, .name = "influxdb", .summary = "Prints InfluxDB's lines, with the time of printing.")
RQL_WRITER(ByRecord<Gnuplot>, .name = "gnuplot", .summary = "Has gnuplot draw the latest records.",
           .options = {option<std::int64_t>("width", "how many records are drawn", "1"),
                       option<std::int64_t>("bottom", "the least value shown", "0"),
                       option<std::int64_t>("top", "the greatest value shown", "1"),
                       option<bool>("right_to_left", "whether the newest record is on the right", "false")})
RQL_WRITER(ByRecord<JsonEvents>, .name = "events", .summary = "Prints a JSON event for each record.")
