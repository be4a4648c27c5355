#include "core/syntax/advice.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <rql/spelling.hpp>

namespace rql::syntax {
namespace {

struct Habit {
  /// Parted by spaces.
  std::string_view spellings;
  std::string_view help;
};

/// Whole words, in any letter case.
constexpr auto word_habits = std::to_array<Habit>({
    {"HAVING", "to keep only some records, put them in a stream and read that with FROM stream WHERE condition"},
    {"GROUP OVER", "to fold the last 10 records, write mean(x : 10); for one record a second, FROM a EVERY 1s"},
    {"CASE", "write if(condition, a, b)"},
    {"JOIN INNER", "to put two streams side by side, write FROM a + b"},
    {"UNION", "to interleave the records of two streams, write FROM a # b"},
    {"LIMIT", "a query has no length of its own; give the run a duration"},
    {"INTO", "the result is named by STREAM, as in SELECT * STREAM result FROM a"},
    {"CREATE", "a source is introduced by DECLARE, and a computed stream by SELECT"},
    {"SET CONST DEFINE", "a constant is declared as in LET N = 10, and used as ?N"},
    {"TEXTSOURCE", "a text source is declared with TEXTFILE 'path'"},
    {"INT INT16 INT32 SHORT LONG SMALLINT BIGINT", "the signed whole type is INTEGER, of 32 bits"},
    {"REAL NUMERIC DECIMAL NUMBER", "the floating types are FLOAT and DOUBLE"},
    {"TEXT VARCHAR STR", "text of up to N bytes is STRING[N]"},
    {"RATIONAL", "a RATIONAL can be computed but not declared"},
    {"HZ KHZ", "a frequency is a plain number of hertz, and an interval is its inverse: 360 Hz is 1/360"},
    {"SEC SECS SECOND SECONDS MSEC NS MINS MINUTE MINUTES HR HOUR HOURS",
     "the units of a duration are us, ms, s, min, h and d, as in 20ms"},
    {"IS", "to test for a missing value, write isnull(x) = 1"},
    {"BETWEEN", "write two comparisons, as in x >= 0 AND x <= 9"},
});

/// The starts of other text.
constexpr auto sign_habits = std::to_array<Habit>({
    {"\" ` \u201C \u201D \u201E \u2018 \u2019", "text goes between straight single quotes, as in 'data.txt'"},
    {"==", "the test for equality is '='"},
    {"&&", "conditions are combined with AND"},
    {"|", "conditions are combined with OR, and texts with '+'"},
    {"!=", ""},
    {"!", "a condition is negated with NOT"},
    {"--", "'-- ' starts a comment only at the start of a line; elsewhere write '//'"},
    {"#", "'#' starts a comment only at the start of a line; elsewhere write '//'"},
    {"*/", "no comment is open here"},
    {"\\", "a backslash joins two lines only if nothing follows it"},
    {"_", "a name starts with a letter, and '_' alone is an index, as in a[_]"},
    {"?", "a constant is used as ?NAME, with no blank; to choose a value, write if(condition, a, b)"},
    {"\u202F \u2009 \u3000", "this looks like a space but is another character; replace it with a plain space"},
    {"\u2212 \u2013 \u2014", "this looks like a minus but is another character; replace it with '-'"},
    {"\u00D7 \u00B7", "multiplication is written '*'"},
});

template <class Test>
const Habit* find_habit(const auto& habits, Test matches) {
  for (const Habit& habit : habits) {
    for (std::string_view rest = habit.spellings; !rest.empty();) {
      const std::string_view spelling = rest.substr(0, rest.find(' '));
      if (matches(spelling)) return &habit;
      rest.remove_prefix(std::min(spelling.size() + 1, rest.size()));
    }
  }
  return nullptr;
}

} // namespace

std::string nearest_keyword(std::string_view word, std::initializer_list<Symbol> candidates) {
  NearestName nearest(word);
  for (const Symbol candidate : candidates) nearest.consider(spelling_of(candidate));
  return nearest.best();
}

Help suggest_keyword(std::string_view word, std::initializer_list<Symbol> candidates) {
  return suggest_word(word, {nearest_keyword(word, candidates)});
}

Help suggest_word(std::string_view word, std::initializer_list<std::string_view> candidates) {
  NearestName nearest(word);
  for (const std::string_view candidate : candidates) nearest.consider(candidate);
  const std::string& keyword = nearest.best();
  if (keyword.empty() || keyword == word) return {};
  if (!equal_ignoring_case(word, keyword)) return {fmt::format("did you mean '{}'?", keyword)};
  const std::string_view rule = type_named_by(classify(keyword)) ? "A type is in upper case or capitalised"
                                                                 : "A keyword is all upper or all lower case";
  return {fmt::format("did you mean '{}'? {}", keyword, rule)};
}

Help explain_habit(const Token& token, std::string_view rest) {
  if (token.symbol == Symbol::constant) return {};
  const std::string_view word = rest.substr(0, token.location.size);
  const Habit* const habit =
      token.symbol == Symbol::name || is_reserved(token.symbol)
          ? find_habit(word_habits, [word](std::string_view each) { return equal_ignoring_case(word, each); })
          : find_habit(sign_habits, [rest](std::string_view each) { return rest.starts_with(each); });
  if (habit != nullptr) return habit->help.empty() ? Help() : Help{std::string(habit->help)};
  if (token.symbol == Symbol::stray && (rest.front() & 0x80) != 0)
    return {"outside strings and comments, a query is written in ASCII"};
  return {};
}

} // namespace rql::syntax
