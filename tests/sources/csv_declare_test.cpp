// A property of `rql declare`: what it prints reads a generated file, and gives back what that file was made from.
#include <algorithm>
#include <ctime>
#include <random>

#include <rql/format.hpp>

#include "reading.hpp"

namespace rql::test {
namespace {

/// A way to write a row's time, to the millisecond or to the second.
struct TimeSpelling {
  const char* label;
  /// For strftime. Without one, the time is a number of seconds.
  const char* pattern;
  bool has_milliseconds;
  bool is_since_1970 = true;
};

constexpr TimeSpelling time_spellings[] = {
    {"time", "%Y-%m-%dT%H:%M:%S", true},        {"when", "%Y/%m/%d %H:%M:%S", false},
    {"Zeit", "%d.%m.%Y %H:%M:%S", true},        {"Date Time", "%m/%d/%y %I:%M:%S %p", false},
    {"logged", "%d %b %Y %H:%M:%S UTC", false}, {"Date|Time", "%d/%m/%Y|%H:%M:%S", true},
    {"stamp", "%Y%m%d%H%M%S", false},           {"timestamp", nullptr, true},
    {"Time (s)", nullptr, true, false},
};

class GeneratedLog {
public:
  explicit GeneratedLog(unsigned seed) : dice_(seed) {
    const TimeSpelling& spelling = time_spellings[seed % std::size(time_spellings)];
    const bool is_timed = !one_in(6);
    const std::int64_t step =
        spelling.has_milliseconds && one_in(2) ? pick({20, 100, 250}) : pick({1, 5, 60, 900}) * 1000;
    const std::int64_t jitter = spelling.has_milliseconds && one_in(3) ? step / 5 : 0;
    const std::int64_t start = spelling.is_since_1970 ? 1'705'795'000'000 : 10 * step;
    interval = is_timed ? Fraction(step, 1000) : 0;
    separator_ = pick({',', ';', '\t'});
    mark_ = separator_ != ',' && one_in(2) ? ',' : '.';
    line_end_ = pick({"\n", "\r\n"});
    is_quoted_ = one_in(5);

    std::vector<std::string> rows;
    const int count = 40 + static_cast<int>(dice_() % 40);
    for (int i = 0; i < count; ++i) {
      const bool is_edge = i < 2 || i + 2 >= count;
      if (is_timed && !is_edge && one_in(12)) {
        records += "|NULL NULL";
        continue;
      }
      const bool is_null = !is_edge && one_in(10);
      std::string level = format("{}", static_cast<double>(dice_() % 4000) - 1999.75);
      const std::string number = format("{}", dice_() % 100'000);
      records += format("{}{} {}", i == 0 ? "" : "|", is_null ? "NULL" : level, number);
      std::ranges::replace(level, '.', mark_);
      const std::int64_t time = start + i * step + static_cast<std::int64_t>(dice_() % (2 * jitter + 1)) - jitter;
      rows.push_back(line((is_timed ? written(time, spelling) + "|" : "") +
                          format("{}|{}|{}", is_null ? pick({"", "NA", "NaN", "offline"}) : level, number,
                                 pick({"on", "off", "on hold"}))));
    }
    if (is_timed && one_in(5)) std::ranges::reverse(rows);
    text = pick<std::string>({"", "\xEF\xBB\xBF", "Boiler 3" + line_end_ + line_end_, "# firmware 2" + line_end_});
    text += line((is_timed ? format("{}|", spelling.label) : "") + "level|number|state");
    for (const std::string& row : rows) text += row;
    if (one_in(4)) text += "End of log" + line_end_;
  }

  std::string text;
  Fraction interval;
  /// Those of the columns `level` and `number`.
  std::string records;

private:
  bool one_in(unsigned odds) { return dice_() % odds == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[dice_() % choices.size()];
  }

  std::string written(std::int64_t milliseconds, const TimeSpelling& spelling) const {
    const std::time_t seconds = milliseconds / 1000;
    std::string cell(64, '\0');
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    cell.resize(spelling.pattern != nullptr ? std::strftime(cell.data(), cell.size(), spelling.pattern, &parts) : 0);
    if (cell.empty()) cell = std::to_string(seconds);
    return spelling.has_milliseconds ? cell + mark_ + std::to_string(1000 + milliseconds % 1000).substr(1) : cell;
  }

  /// A bar stands for the separator.
  std::string line(std::string_view cells) const {
    const std::string quote = is_quoted_ ? "\"" : "";
    std::string row = quote;
    const std::string between_cells = quote + separator_ + quote;
    for (const char c : cells) row += c == '|' ? between_cells : std::string(1, c);
    return row + quote + line_end_;
  }

  std::mt19937 dice_;
  char separator_;
  char mark_;
  std::string line_end_;
  bool is_quoted_;
};

/// The options of a WITH clause whose values are all in quotes, and hold none.
host::WrittenOptions options_in(std::string_view clause) {
  host::WrittenOptions options;
  for (std::size_t at = 0, sign = 0; (sign = clause.find(" = '", at)) != std::string_view::npos;) {
    const std::size_t end = clause.find('\'', sign + 4);
    options.push_back(
        {std::string(clause.substr(at, sign - at)), std::string(clause.substr(sign + 4, end - sign - 4))});
    at = end + 3;
  }
  return options;
}

TEST_CASE("what is declared for a generated log gives back what it was made from") {
  const Sandbox box;
  for (unsigned seed = 0; seed < 180; ++seed) {
    const GeneratedLog log(seed);
    CAPTURE(seed);
    INFO(log.text.substr(0, 200));
    box.write("log.csv", log.text);
    std::vector<host::Declaration> all;
    CHECK_NOTHROW(all = host::describe(bundled_reader(".csv"), box.path("log.csv")));
    if (all.empty()) continue;
    host::Declaration& declaration = all.front();
    CHECK(declaration.interval.to_string() == log.interval.to_string());
    if (declaration.interval == 0) declaration.interval = 1;
    declaration.with = options_in(declaration.suggested);
    CHECK(std::ranges::count(contents(bundled_reader(".csv"), declaration), '|') ==
          std::ranges::count(log.records, '|'));
    std::erase_if(declaration.schema,
                  [](const auto& field) { return field.name != "level" && field.name != "number"; });
    CHECK(contents(bundled_reader(".csv"), declaration) == log.records);
  }
}

} // namespace
} // namespace rql::test
