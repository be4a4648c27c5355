#include "times.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include <rql/names.hpp>

namespace rql::csv {
namespace {

/// A cursor over the parts of a date or a time.
class Digits {
public:
  explicit Digits(std::string_view text) : rest_(text) {}

  bool is_over() const { return rest_.empty(); }
  bool has_digit() const { return !rest_.empty() && is_digit(rest_[0]); }

  /// Takes the next character if it is one of these.
  bool take(std::string_view characters) {
    const bool found = !rest_.empty() && characters.find(rest_[0]) != std::string_view::npos;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  /// Takes a word in any letter case.
  bool take_word(std::string_view lower) {
    const bool found = rest_.size() >= lower.size() && lower_case(rest_.substr(0, lower.size())) == lower;
    rest_.remove_prefix(found ? lower.size() : 0);
    return found;
  }

  /// A number of `least` to `most` digits, or -1.
  int number(int least, int most) {
    int value = 0;
    int count = 0;
    for (; count < most && has_digit(); ++count, rest_.remove_prefix(1)) value = 10 * value + (rest_[0] - '0');
    return count >= least ? value : -1;
  }

  /// The value of the digits after a decimal mark.
  double fraction() {
    double digits = 0;
    double scale = 1;
    for (; has_digit(); rest_.remove_prefix(1))
      if (scale < 1e15) {
        digits = 10 * digits + (rest_[0] - '0');
        scale *= 10;
      }
    return digits / scale;
  }

private:
  std::string_view rest_;
};

std::optional<std::int64_t> days_since_1970(int year, int month, int day) {
  if (year < 0 || month < 0 || day < 0) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

/// 2024-03-01, 2024/03/01 or 20240301.
std::optional<std::int64_t> take_date(Digits& text) {
  const int year = text.number(4, 4);
  const int least = text.take("-/") ? 1 : 2;
  const int month = text.number(least, 2);
  if (text.take("-/") != (least == 1)) return std::nullopt;
  return days_since_1970(year, month, text.number(least, 2));
}

/// 01.03.2024, 01/03/2024 or 1 Mar 2024.
std::optional<std::int64_t> take_date_with_year_last(Digits& text, DateOrder order) {
  constexpr std::string_view months = "janfebmaraprmayjunjulaugsepoctnovdec";
  const int first = text.number(1, 2);
  if (text.take(".")) {
    order = DateOrder::day_first;
  } else {
    text.take("/- ");
  }
  int second = text.number(1, 2);
  for (std::size_t month = 0; second < 0 && month < 12; ++month)
    if (text.take_word(months.substr(3 * month, 3))) {
      second = static_cast<int>(month) + 1;
      order = DateOrder::day_first;
    }
  if (!text.take("./- ") || order == DateOrder::unknown) return std::nullopt;
  const int year = text.number(4, 4);
  return order == DateOrder::day_first ? days_since_1970(year, second, first) : days_since_1970(year, first, second);
}

/// 9:30, 09:30:05.25 or 093005, and then perhaps PM, Z or +01:00.
std::optional<Instant> take_time_of_day(Digits& text) {
  const int hours = text.number(1, 2);
  text.take(":");
  const int minutes = text.number(2, 2);
  const int seconds = text.take(":") || text.has_digit() ? text.number(2, 2) : 0;
  if (hours < 0 || hours > 24 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 60) return std::nullopt;
  Instant time{3600 * hours + 60 * minutes + seconds, text.take(".,") ? text.fraction() : 0};
  text.take(" ");
  if (const bool is_late = text.take_word("pm"); is_late || text.take_word("am")) {
    if (hours > 12) return std::nullopt;
    time.whole += std::int64_t{3600} * (hours % 12 - hours + (is_late ? 12 : 0));
  }
  if (const bool is_west = text.take("-"); is_west || text.take("+")) {
    const int zone_hours = text.number(2, 2);
    const int zone_minutes = text.take(":") || text.has_digit() ? text.number(2, 2) : 0;
    if (zone_hours < 0 || zone_minutes < 0) return std::nullopt;
    time.whole += std::int64_t{is_west ? 1 : -1} * (3600 * zone_hours + 60 * zone_minutes);
  } else {
    text.take("Zz");
  }
  return time;
}

std::vector<std::string> words_of(std::string_view label) {
  std::vector<std::string> words(1);
  for (const char c : lower_case(label)) {
    if ((c >= 'a' && c <= 'z') || (c & 0x80) != 0) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

} // namespace

std::optional<Instant> parse_number_time(std::string_view cell, DecimalMarks marks) {
  Instant time;
  const auto [end, failure] = std::from_chars(cell.data(), cell.data() + cell.size(), time.whole);
  Digits rest(cell.substr(end - cell.data()));
  if (marks.point && rest.take(".")) time.fraction = cell.starts_with('-') ? -rest.fraction() : rest.fraction();
  if (failure == std::errc{} && rest.is_over()) return time;

  double real = 0;
  if (parser_of(Type::float64)(cell, marks, &real) != Verdict::good || !(std::abs(real) < 9e18)) return std::nullopt;
  return Instant{static_cast<std::int64_t>(real), real - std::trunc(real)};
}

std::optional<Instant> parse_calendar_time(std::string_view cell, DateOrder order) {
  Digits text(cell);
  const bool has_date = cell.substr(0, 3).find(':') == std::string_view::npos;
  const bool is_year_last = cell.substr(0, 3).find_first_of("./- ") != std::string_view::npos;
  const std::optional<std::int64_t> days = !has_date      ? 0
                                           : is_year_last ? take_date_with_year_last(text, order)
                                                          : take_date(text);
  std::optional<Instant> time = !has_date || text.take("Tt _") ? take_time_of_day(text) : Instant{};
  if (!days || !time || !text.is_over()) return std::nullopt;
  time->whole += 86400 * *days;
  return time;
}

const TimeUnit* find_time_unit(std::string_view word) {
  const std::string lower = lower_case(word);
  for (const TimeUnit& unit : time_units)
    if (lower == unit.name || is_among(lower, unit.spellings)) return &unit;
  return nullptr;
}

const TimeUnit* unit_in_label(std::string_view label) {
  const std::vector<std::string> words = words_of(label);
  return words.empty() ? nullptr : find_time_unit(words.back());
}

bool names_time(std::string_view label) {
  std::vector<std::string> words = words_of(label);
  if (words.size() > 1 && find_time_unit(words.back()) != nullptr) words.pop_back();
  // A capital T is a temperature.
  if (words.size() == 1 && words[0] == "t") return label.find('T') == std::string_view::npos;
  return !words.empty() && std::ranges::all_of(words, [](const std::string& word) {
    return is_among(word, " time times timestamp stamp ts date datetime elapsed uptime epoch unix unixtime utc "
                          "seconds secs sec ms millis micros zeit czas temps tiempo ");
  });
}

} // namespace rql::csv
