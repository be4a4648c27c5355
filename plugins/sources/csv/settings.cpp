#include "settings.hpp"

#include <rql/names.hpp>

#include "cells.hpp"
#include "splitter.hpp"
#include "times.hpp"

namespace rql::csv {
namespace {

[[noreturn]] void refuse_option(std::string_view name, std::string_view wanted, std::string_view given) {
  throw SourceError(format("the option '{}' must be {}, not {}", name, wanted, quoted(given)));
}

char to_separator(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "tab" || word == "\\t") return '\t';
  if (word == "space" || word == "whitespace") return ' ';
  if (text.size() != 1 || std::string_view("\"\r\n+-.0123456789").find(text[0]) != std::string_view::npos)
    refuse_option("separator", "'tab', or one character that is no quote and no part of a number", text);
  return text[0];
}

BadRows to_bad_rows(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "skip") return BadRows::skip;
  if (word == "null") return BadRows::null;
  if (word != "stop") refuse_option("bad_rows", "'skip', 'null' or 'stop'", text);
  return BadRows::stop;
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
      option<Text>("decimal", "the decimal mark, '.' or ','; the other may then set off thousands", ""),
      option<Text>("missing", "more spellings of NULL, as in '-999, ERR'", ""),
      option<Text>("bad_rows", "'skip', 'null' or 'stop'; without it, --on-bad-value decides", ""),
      option<Text>("time", "the column that gives each row's time", ""),
      option<Text>("time_unit", "the unit of that column: 's', 'ms', 'us', 'ns', 'min', 'h' or 'd'", ""),
      option<Text>("dates", "'day_first' or 'month_first', for dates such as 01/03/2024", ""),
      option<double>("longest_gap", "the seconds by which time may leap from one row to the next", ""),
  };
}

Settings::Settings(const SourceFile& file)
    : has_quotes(file.option<bool>("quotes").value_or(true)), has_header(file.option<bool>("header")),
      skipped_lines(count_option(file, "skip").value_or(0)), rows_of_units(count_option(file, "units")),
      time_column(file.option<std::string>("time")), longest_gap(file.option<double>("longest_gap")) {
  const auto text = [&](std::string_view name) { return file.option<std::string_view>(name); };
  if (const auto given = text("separator")) separator = to_separator(*given);
  if (const auto given = text("bad_rows")) bad_rows = to_bad_rows(*given);
  if (const auto given = text("decimal")) {
    if (*given != "." && *given != ",") refuse_option("decimal", "'.' or ','", *given);
    decimal_mark = given->front();
  }
  if (const auto given = text("missing")) {
    SplitRow words;
    split_row(*given, {}, words);
    for (const Cell& word : words.cells) missing.push_back(word.as_written());
    for (const std::string& word : missing)
      if (double number = 0; parser_of(Type::float64)(word, {.point = true}, &number) == Verdict::good)
        missing_numbers.push_back(number);
  }
  if (const auto given = text("dates")) {
    if (*given != "day_first" && *given != "month_first")
      refuse_option("dates", "'day_first' or 'month_first'", *given);
    dates = *given == "day_first" ? DateOrder::day_first : DateOrder::month_first;
  }
  if (const auto given = text("time_unit")) {
    const TimeUnit* const unit = find_time_unit(*given);
    if (unit == nullptr) refuse_option("time_unit", "'s', 'ms', 'us', 'ns', 'min', 'h' or 'd'", *given);
    time_unit = unit->seconds;
  }
  if (!time_column && (time_unit || longest_gap))
    throw SourceError("'time_unit' and 'longest_gap' need the option 'time', which names the column of times");
}

bool Settings::is_missing(std::string_view cell, std::optional<DecimalMarks> marks) const {
  if (std::ranges::find(missing, cell) != missing.end()) return true;
  double number = 0;
  return marks && !missing_numbers.empty() && parser_of(Type::float64)(cell, *marks, &number) == Verdict::good &&
         std::ranges::find(missing_numbers, number) != missing_numbers.end();
}

} // namespace rql::csv
