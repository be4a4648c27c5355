#include "times.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <date/tz.h>
#include <rql/names.hpp>

namespace rql::csv {
namespace {

using namespace std::chrono_literals;

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool erase_part(std::string& text, std::string_view part) {
  const std::size_t at = text.find(part);
  if (at != std::string::npos) text.erase(at, part.size());
  return at != std::string::npos;
}

// These two run for every row of a file, where from_chars and fast_float take twice as long.

/// Takes up to so many digits from the front of the text. Gives -1 if there are none.
[[gnu::always_inline]] inline std::int64_t take_digits(std::string_view& text, std::size_t most) {
  std::uint64_t value = 0;
  std::size_t count = 0;
  for (most = std::min(most, text.size()); count < most && is_digit(text[count]); ++count)
    value = 10 * value + static_cast<unsigned>(text[count] - '0');
  text.remove_prefix(count);
  return count != 0 && value < std::uint64_t{1} << 62 ? static_cast<std::int64_t>(value) : -1;
}

/// Takes a decimal mark and the digits after it.
[[gnu::always_inline]] inline double take_fraction(std::string_view& text) {
  static constexpr std::array scales{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  text.remove_prefix(1);
  const std::size_t before = text.size();
  const std::int64_t digits = std::max<std::int64_t>(take_digits(text, scales.size() - 1), 0);
  const double fraction = static_cast<double>(digits) / scales[before - text.size()];
  while (!text.empty() && is_digit(text[0])) text.remove_prefix(1);
  return fraction;
}

/// The library's reading of a whole text.
std::optional<CalendarTime> scan(const std::string& text, const std::string& format) {
  constexpr auto no_offset = std::chrono::minutes::min();
  std::istringstream input(text);
  date::fields<std::chrono::nanoseconds> fields;
  std::string abbreviation;
  std::chrono::minutes offset = no_offset;
  date::from_stream(input, format.c_str(), fields, &abbreviation, &offset);
  if (input.fail() || input.rdbuf()->in_avail() > 0) return std::nullopt;

  CalendarTime time{.has_date = fields.ymd.ok(), .has_clock = fields.has_tod};
  const auto of_day = fields.tod.to_duration();
  // The library takes 24 for a year where four digits are asked for, and leaves out a date that does not exist.
  if (time.has_date ? fields.ymd.year() < date::year(1000) : has(lower_case(format), "%y") || !time.has_clock)
    return std::nullopt;
  if (of_day > 24h) return std::nullopt;
  const std::int64_t days = time.has_date ? date::sys_days(fields.ymd).time_since_epoch().count() : 0;
  time.wall = {days * seconds_in_a_day + of_day / 1s, std::chrono::duration<double>(of_day % 1s).count()};
  if (abbreviation == "UTC" || abbreviation == "GMT") time.utc_offset = 0;
  if (offset != no_offset) time.utc_offset = static_cast<std::int32_t>(offset / 1s);
  return time;
}

std::optional<CalendarTime> scan_any(const std::string& text, std::initializer_list<const char*> formats) {
  for (const char* const format : formats)
    if (const auto time = scan(text, format)) return time;
  return std::nullopt;
}

std::optional<CalendarTime> scan_date(std::string text, DateOrder order) {
  if (order == DateOrder::unknown && has(text, ".")) order = DateOrder::day_first;
  std::ranges::replace_if(text, [](char c) { return c == '-' || c == '/' || c == '.' || c == ',' || c == '_'; }, ' ');
  text.erase(text.find_last_not_of("Tt ") + 1);
  if (text.size() == 8 && std::ranges::all_of(text, is_digit))
    return text.starts_with("19") || text.starts_with("20") ? scan(text, "%Y%m%d") : std::nullopt;
  // A space in a format also matches nothing, so that 12.123 would be a date.
  if (std::ranges::count(text, ' ') < 2 || text.size() < 6 || std::ranges::none_of(text, is_digit)) return std::nullopt;
  if (auto time = scan_any(text, {"%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%a %d %b %Y"}))
    return time;
  switch (order) {
  case DateOrder::day_first: return scan_any(text, {"%d %m %Y", "%d %m %y"});
  case DateOrder::month_first: return scan_any(text, {"%m %d %Y", "%m %d %y"});
  case DateOrder::year_first: return scan(text, "%y %m %d");
  case DateOrder::unknown: break;
  }
  return std::nullopt;
}

/// The length of the date and the hour in 20240301T0959 or 20240301095959, and 0 for any other text.
std::size_t compact_head(std::string_view cell) {
  if (cell.size() < 12 || !std::ranges::all_of(cell.substr(0, 8), is_digit)) return 0;
  const std::size_t head = is_digit(cell[8]) ? 10 : has("T_- ", cell.substr(8, 1)) ? 11 : 0;
  const std::size_t digits = std::min(cell.find_first_not_of("0123456789", 9), cell.size());
  return head != 0 && (digits == head + 2 || digits == head + 4) ? head : 0;
}

} // namespace

std::optional<Instant> parse_number_time(std::string_view cell, DecimalMarks marks) {
  std::string_view rest = cell;
  Instant time{take_digits(rest, 19)};
  if (!rest.empty() && (rest[0] == '.' ? marks.point : rest[0] == ',' && marks.comma))
    time.fraction = take_fraction(rest);
  if (time.whole >= 0 && rest.empty()) return time;

  double real = 0;
  if (parser_of(Type::float64)(cell, marks, &real) != Verdict::good || !(std::abs(real) < 4e18)) return std::nullopt;
  return Instant{static_cast<std::int64_t>(real), real - std::trunc(real)};
}

CalendarStyle style_of(std::string_view time_format) {
  std::string format(time_format);
  // Python spells the fraction of a second apart. Here it belongs to %S.
  if (!erase_part(format, ".%f")) erase_part(format, ",%f");
  if (format == "%M:%S" || format == "%H:%M") return {.has_minutes_first = format == "%M:%S"};
  return {format};
}

CalendarParser::CalendarParser(CalendarStyle style) : style_(std::move(style)) {
  const std::string& format = style_.format;
  const std::size_t clock = std::min({format.find("%H:%M"), format.find("%I:%M"), format.find("%T")});
  can_split_ = format.empty() || (clock != std::string::npos && format.find(':') > clock);
}

std::optional<CalendarTime> CalendarParser::parse(std::string_view cell) {
  const std::size_t colon = can_split_ ? cell.find(':') : std::string_view::npos;
  const bool has_colon = colon != std::string_view::npos;
  const std::size_t split = has_colon ? colon : style_.format.empty() ? compact_head(cell) : 0;
  std::string_view head = cell;
  std::string_view tail;
  std::int64_t minutes = 0;
  std::int64_t seconds = -1;
  double fraction = 0;
  if (split != 0) {
    head = cell.substr(0, split);
    tail = cell.substr(split + (has_colon ? 1 : 0));
    minutes = take_digits(tail, 2);
    if (has_colon && tail.size() > 1 && tail[0] == ':') tail.remove_prefix(1);
    seconds = take_digits(tail, 2);
    if (tail.size() > 1 && (tail[0] == '.' || tail[0] == ',')) fraction = take_fraction(tail);
    if (minutes < 0 || minutes > 59 || seconds > 60) return std::nullopt;
  }
  if (head != head_ || tail != tail_ || !hour_ || (split != 0 && !hour_->has_clock)) {
    head_ = head;
    tail_ = tail;
    hour_ = parse_hour(split != 0);
  }
  std::optional<CalendarTime> time = hour_;
  if (!time || split == 0) return time;
  if (seconds < 0 && style_.has_minutes_first == true && !time->has_date)
    return CalendarTime{{time->wall.whole / 60 + minutes, fraction}, false, true};
  if (seconds < 0 && fraction != 0) return std::nullopt;
  // Unix time has no leap second, so 23:59:60 is the first second of the next day.
  time->wall = {time->wall.whole + 60 * minutes + std::max<std::int64_t>(seconds, 0), fraction};
  return time;
}

std::optional<CalendarTime> CalendarParser::parse_hour(bool has_minutes) const {
  if (const std::string& format = style_.format; !format.empty()) {
    const bool has_seconds = has(format, "%M:%S") || has(format, "%T");
    return scan(has_minutes ? head_ + (has_seconds ? ":00:00" : ":00") + tail_ : head_, format);
  }
  if (!has_minutes) return scan_date(head_, style_.dates);
  // The hours of a stopwatch go on past 24.
  if (std::string_view digits = head_; tail_.empty())
    if (const std::int64_t hours = take_digits(digits, 4); digits.empty())
      return CalendarTime{{3600 * hours}, false, true};

  const std::size_t date_length =
      std::max(head_.find_last_not_of("0123456789") + 1, std::max<std::size_t>(head_.size(), 2) - 2);
  std::string clock = head_.substr(date_length) + ":00" + tail_;
  const bool is_utc = erase_part(clock, "UTC") || erase_part(clock, "GMT") || erase_part(clock, "Z");
  clock.erase(clock.find_last_not_of(' ') + 1);
  auto time = scan_any(clock, {"%H:%M", "%H:%M %Ez", "%H:%M %z", "%I:%M %p", "%I:%M %p %Ez"});
  if (time && is_utc && !time->utc_offset) time->utc_offset = 0;
  if (!time || date_length == 0) return time;
  const auto day = scan_date(head_.substr(0, date_length), style_.dates);
  if (!day) return std::nullopt;
  return CalendarTime{{day->wall.whole + time->wall.whole}, true, true, time->utc_offset};
}

std::optional<CalendarTime> any_calendar_time(std::string_view cell) {
  const auto time = CalendarParser({.dates = DateOrder::day_first}).parse(cell);
  return time ? time : CalendarParser({.dates = DateOrder::month_first, .has_minutes_first = true}).parse(cell);
}

const date::time_zone* find_zone(std::string_view name) {
  try {
    return date::locate_zone(name);
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

std::optional<ZoneOffsets::Offset> ZoneOffsets::look_up(std::int64_t wall) {
  const date::local_info info = zone_->get_info(date::local_seconds(std::chrono::seconds(wall)));
  if (info.result == date::local_info::nonexistent) return std::nullopt;
  usual_ = static_cast<std::int32_t>(info.first.offset.count());
  from_ = info.first.begin.time_since_epoch().count() + seconds_in_a_day;
  to_ = info.first.end.time_since_epoch().count() - seconds_in_a_day;
  const bool repeats = info.result == date::local_info::ambiguous;
  return Offset{usual_, repeats ? usual_ - static_cast<std::int32_t>(info.second.offset.count()) : 0};
}

bool may_change_clocks(std::int64_t wall) {
  const date::sys_seconds time{std::chrono::seconds(wall)};
  const auto day = date::floor<date::days>(time);
  const unsigned month{date::year_month_day(day).month()};
  return date::weekday(day) == date::Sunday && time - day >= 1h && time - day < 5h &&
         (month == 3 || month == 4 || (month >= 9 && month <= 11));
}

const TimeUnit* find_time_unit(std::string_view word) {
  const std::string lower = lower_case(word);
  for (const TimeUnit& unit : time_units)
    if (lower == unit.name || is_among(lower, unit.spellings)) return &unit;
  return nullptr;
}

} // namespace rql::csv
