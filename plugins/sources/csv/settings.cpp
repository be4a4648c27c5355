#include "settings.hpp"

#include <filesystem>

#include <rql/names.hpp>

namespace rql::csv {
namespace {

[[noreturn]] void refuse_option(std::string_view name, std::string_view wanted, std::string_view given) {
  throw SourceError(format("the option '{}' must be {}, not {}", name, wanted, quoted(given)));
}

bool is_device(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_character_file(path, ignored);
}

char to_separator(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "tab" || word == "\\t") return '\t';
  if (word == "space" || word == "whitespace") return ' ';
  if (text.size() != 1 || std::string_view("\"\r\n+-.0123456789").find(text[0]) != std::string_view::npos)
    refuse_option("separator", "'tab', or one character that is no quote and no part of a number", text);
  return text[0];
}

/// The words name the values of the enumeration from the second on. The first stands for an option that is left out.
template <class Enum>
Enum word_option(const SourceFile& file, std::string_view name, const std::array<std::string_view, 3>& words) {
  const auto given = file.option<std::string_view>(name);
  if (!given) return {};
  const auto found = std::ranges::find(words, lower_case(*given));
  if (found == words.end()) refuse_option(name, format("'{}', '{}' or '{}'", words[0], words[1], words[2]), *given);
  return static_cast<Enum>(found - words.begin() + 1);
}

std::optional<std::int64_t> count_option(const SourceFile& file, std::string_view name) {
  const auto count = file.option<std::int64_t>(name);
  if (count && *count < 0) refuse_option(name, "0 or more", format("{}", *count));
  return count;
}

} // namespace

std::vector<Option> declared_options() {
  using Text = std::string_view;
  return {
      option<Text>("separator", "the character between cells; ' ' for any white space, or 'tab'", ""),
      option<bool>("quotes", "whether double quotes may enclose a cell", "true"),
      option<bool>("header", "whether a row of names comes first", ""),
      option<std::int64_t>("skip", "how many lines to pass over at the top of the file", "0"),
      option<std::int64_t>("units", "how many rows, such as one of units, lie between the header and the data", ""),
      option<bool>("row_names", "whether the header leaves out the first column, as R writes it", "false"),
      option<bool>("short_rows", "whether a row may leave out its last cells, which are then NULL", "false"),
      option<Text>("series", "the only rows to read, as in 'sensor=north'", ""),
      option<Text>("decimal", "the decimal mark, '.' or ','; the other may then set off thousands", ""),
      option<bool>("round", "whether to round a whole number that a DOUBLE cannot hold exactly", "false"),
      option<Text>("missing", "more spellings of NULL, as in '-999, ERR'", ""),
      option<Text>("bad_rows", "'skip', 'null' or 'stop'; without it, --on-bad-value decides", ""),
      option<Text>("time", "the column that gives each row's time, or false to go by position", ""),
      option<Text>("time_unit", "the unit of that column: 's', 'ms', 'us', 'ns', 'min', 'h' or 'd'", ""),
      option<Text>("time_format", "how that column is written, as in '%d.%m.%Y %H:%M'", ""),
      option<Text>("dates", "'day_first', 'month_first' or 'year_first', for dates such as 01/03/24", ""),
      option<Text>("zone", "the time zone of times that state none, as in 'Europe/Warsaw'", ""),
      option<Text>("duplicates", "what to keep of rows that have one index: 'first', 'last' or 'mean'", ""),
      option<double>("longest_gap", "the seconds by which time may leap from one row to the next", ""),
  };
}

std::string offer(std::string problem, const std::vector<Reading>& readings) {
  for (const auto& [when, options] : readings) problem += format("\n{}: WITH ({})", when, options);
  return problem;
}

Settings::Settings(const SourceFile& source)
    : is_live(source.is_live()), is_port(is_live && is_device(source.path())),
      file(is_live ? nullptr : std::make_shared<TextFile>(source.path())), interval(source.interval()),
      has_quotes(source.option<bool>("quotes").value_or(true)), has_header(source.option<bool>("header")),
      skipped_lines(count_option(source, "skip").value_or(0)), rows_of_units(count_option(source, "units")),
      has_row_names(source.option<bool>("row_names") == true),
      has_short_rows(source.option<bool>("short_rows") == true), may_round(source.option<bool>("round") == true),
      bad_rows(word_option<BadRows>(source, "bad_rows", {"stop", "null", "skip"})),
      time_column(source.option<std::string>("time")), longest_gap(source.option<double>("longest_gap")),
      duplicates(word_option<Duplicates>(source, "duplicates", {"first", "last", "mean"})) {
  declare(source.slots());
  const auto text = [&](std::string_view name) { return source.option<std::string_view>(name); };
  if (const auto given = text("separator")) separator = to_separator(*given);
  if (const auto given = text("series")) {
    const std::size_t sign = given->find('=');
    if (sign == std::string_view::npos) refuse_option("series", "a column and a value, as in 'sensor=north'", *given);
    series = {std::string(Cell{given->substr(0, sign)}.trimmed()),
              std::string(Cell{given->substr(sign + 1)}.trimmed())};
  }
  if (const auto given = text("decimal")) {
    if (*given != "." && *given != ",") refuse_option("decimal", "'.' or ','", *given);
    mark = {given->front(), true};
  }
  SplitRow words;
  split_row(text("missing").value_or(""), {}, words);
  for (const Cell& word : words.cells) missing.insert(word.as_written());
  for (const std::string& word : missing)
    if (double number = 0; parser_of(Type::float64)(word, {'.'}, &number) == Verdict::good)
      missing_numbers.push_back(number);

  ignores_times = time_column && lower_case(*time_column) == "false";
  if (ignores_times) time_column.reset();
  calendar = {std::string(text("time_format").value_or("")), word_option<DateOrder>(source, "dates", date_orders)};
  // Python spells the fraction of a second apart. Here it belongs to %S.
  if (const std::size_t at = calendar.format.find("%f"); at != std::string::npos && at != 0)
    calendar.format.erase(at - 1, 3);
  if (const auto given = text("zone")) {
    zone = find_zone(*given);
    if (zone == nullptr) refuse_option("zone", "the name of a time zone, such as 'Europe/Warsaw' or 'UTC'", *given);
  }
  if (const auto given = text("time_unit")) {
    const TimeUnit* const unit = find_time_unit(*given);
    if (unit == nullptr) refuse_option("time_unit", "'s', 'ms', 'us', 'ns', 'min', 'h' or 'd'", *given);
    time_unit = unit->seconds;
  }
}

void Settings::declare(std::vector<SourceSlot> declared) {
  slots = std::move(declared);
  for (const SourceSlot& slot : slots) names.insert(lower_case(slot.name));
  offsets = {0};
  for (const SourceSlot& slot : slots) offsets.push_back(offsets.back() + static_cast<std::size_t>(slot.shape.bytes()));
}

bool Settings::is_missing(std::string_view cell, std::optional<DecimalMark> column_mark) const {
  if (missing.contains(cell)) return true;
  double number = 0;
  return column_mark && !missing_numbers.empty() &&
         parser_of(Type::float64)(cell, *column_mark, &number) == Verdict::good &&
         std::ranges::find(missing_numbers, number) != missing_numbers.end();
}

double Settings::longest_leap() const {
  // Beyond these a leap is likelier a clock that was set, or the wrong unit, than a pause in the recording.
  constexpr double most_missing_records = 1e7;
  constexpr double ten_years = 10 * 365 * 86400.0;
  const double step = interval.to_double();
  return longest_gap.value_or(step == 0 ? ten_years
                                        : std::min(most_missing_records * step, std::max(ten_years, 1e4 * step)));
}

} // namespace rql::csv
