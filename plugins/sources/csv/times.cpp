#include "times.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

#include <date/tz.h>
#include <rql/names.hpp>

namespace rql::csv {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view digits = "0123456789";

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool erase_part(std::string& text, std::string_view part) {
  const std::size_t at = text.find(part);
  if (at != std::string::npos) text.erase(at, part.size());
  return at != std::string::npos;
}

/// The library's reading of a whole text.
std::optional<CalendarTime> scan(const std::string& text, const std::string& format) {
  constexpr auto no_offset = std::chrono::minutes::min();
  // Making a stream takes longer than reading a date from it.
  thread_local std::istringstream input;
  input.clear();
  input.str(text);
  // Where seconds or a zone fail to match, the library goes on with an undefined number, unless the stream throws. That
  // is slow, and formats without them are tried by the handful.
  input.exceptions(format.find_first_of("STXcrz") == std::string::npos ? std::ios::goodbit : std::ios::failbit);
  // It takes twelve digits for the seconds, which are too many nanoseconds for 64 bits.
  date::fields<std::chrono::duration<Fraction::Term, std::nano>> fields;
  std::string abbreviation;
  std::chrono::minutes offset = no_offset;
  try {
    date::from_stream(input, format.c_str(), fields, &abbreviation, &offset);
  } catch (const std::ios::failure&) {
    return std::nullopt;
  }
  if (input.fail() || input.rdbuf()->in_avail() > 0) return std::nullopt;

  CalendarTime time{.has_date = fields.ymd.ok(), .has_clock = fields.has_tod};
  const auto of_day = fields.tod.to_duration();
  // The library takes 24 for a year where four digits are asked for, and leaves out a date that does not exist.
  if (time.has_date ? fields.ymd.year() < date::year(1000) : has(lower_case(format), "%y") || !time.has_clock)
    return std::nullopt;
  if (fields.tod.seconds() > 60s || (fields.tod.minutes() > 59min && has(format, ":%M"))) return std::nullopt;
  const std::int64_t days = time.has_date ? date::sys_days(fields.ymd).time_since_epoch().count() : 0;
  // Unix time has no leap second, so 23:59:60 is the first second of the next day.
  time.wall = {days * seconds_in_a_day + static_cast<std::int64_t>(of_day / 1s),
               std::chrono::duration<double>(of_day % 1s).count()};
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
  if (auto time =
          scan_any(text, {"%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%a %d %b %Y", "%Y day %j"}))
    return time;
  switch (order) {
  case DateOrder::day_first: return scan_any(text, {"%d %m %Y", "%d %m %y"});
  case DateOrder::month_first: return scan_any(text, {"%m %d %Y", "%m %d %y"});
  case DateOrder::year_first: return scan(text, "%y %m %d");
  case DateOrder::unknown: break;
  }
  return std::nullopt;
}

/// The hours of a stopwatch go on past 24.
std::optional<CalendarTime> scan_clock(std::string text) {
  const bool is_utc = erase_part(text, "UTC") || erase_part(text, "GMT") || erase_part(text, "Z");
  text.erase(text.find_last_not_of(' ') + 1);
  const std::string_view clock = std::string_view(text).substr(0, text.find_first_of("+-"));
  const std::string_view zone = std::string_view(text).substr(clock.size());
  const bool has_half_day = clock.find_first_of("AaPp") != std::string_view::npos;
  std::string format = has_half_day ? "%I:%M" : "%4H:%M";
  if (std::ranges::count(clock, ':') > 1) format += ":%S";
  if (has_half_day) format += " %p";
  if (!zone.empty()) format += zone.size() == 5 && !has(zone, ":") ? " %z" : " %Ez";
  std::optional<CalendarTime> time = scan(text, format);
  if (time && is_utc && !time->utc_offset) time->utc_offset = 0;
  return time;
}

/// Writes 20240301T0959 and 20240301095959 with colons.
void add_colons(std::string& text) {
  if (text.size() < 12 || text.find_first_not_of(digits) < 8) return;
  if (is_digit(text[8])) text.insert(8, "T");
  const std::size_t length = std::min(text.find_first_not_of(digits, 9), text.size()) - 9;
  if (length == 6) text.insert(13, ":");
  if (length == 4 || length == 6) text.insert(11, ":");
}

} // namespace

std::optional<Instant> parse_number_time(std::string_view cell, DecimalMark mark) {
  if (Instant time; !cell.empty() && take_decimal(cell.data(), mark.sign, time) == cell.end()) return time;
  double real = 0;
  if (parser_of(Type::float64)(cell, mark, &real) != Verdict::good || !(std::abs(real) < 4e18)) return std::nullopt;
  return Instant{static_cast<std::int64_t>(real), real - std::trunc(real)};
}

std::optional<CalendarTime> parse_calendar(std::string_view cell, const CalendarStyle& style) {
  std::string text(cell);
  // The library knows only the decimal point.
  if (const std::size_t mark = text.find_first_not_of(digits, text.rfind(':', text.rfind(',')) + 1);
      has(text, ":") && mark < text.size() && text[mark] == ',')
    text[mark] = '.';
  if (!style.format.empty() && style.format != "%H:%M" && style.format != "%M:%S") return scan(text, style.format);
  if (style.format == "%M:%S")
    if (const auto time = scan(text, "%4M:%S")) return time;
  add_colons(text);
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || colon == 0) return scan_date(text, style.dates);
  const std::size_t hour = text.find_last_not_of(digits, colon - 1) + 1;
  const auto clock = scan_clock(text.substr(hour));
  if (!clock || hour == 0) return clock;
  // pandas writes the time since a start as "2 days 09:30:00".
  std::uint32_t days = 0;
  const char* const unit = std::from_chars(text.data(), text.data() + hour, days).ptr;
  if (unit != text.data() && std::string_view(unit, text.c_str() + hour) == " days ")
    return CalendarTime{{days * seconds_in_a_day + clock->wall.whole, clock->wall.fraction}, false, true};
  const auto day = scan_date(text.substr(0, hour), style.dates);
  if (!day || clock->wall.whole > seconds_in_a_day) return std::nullopt;
  return CalendarTime{{day->wall.whole + clock->wall.whole, clock->wall.fraction}, true, true, clock->utc_offset};
}

std::optional<CalendarTime> any_calendar_time(std::string_view cell) {
  if (cell.size() > 40 || std::ranges::count_if(cell, is_digit) < 3) return std::nullopt;
  const auto time = parse_calendar(cell, {"", DateOrder::day_first});
  return time ? time : parse_calendar(cell, {"%M:%S", DateOrder::month_first});
}

const date::time_zone* find_zone(std::string_view name) {
  try {
    return date::locate_zone(name);
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

std::optional<ZoneOffset> offset_in(const date::time_zone& zone, std::int64_t wall) {
  const date::local_info info = zone.get_info(date::local_seconds(std::chrono::seconds(wall)));
  if (info.result == date::local_info::nonexistent) return std::nullopt;
  const auto repeat = info.result == date::local_info::ambiguous ? info.first.offset - info.second.offset : 0s;
  return ZoneOffset{static_cast<std::int32_t>(info.first.offset / 1s), static_cast<std::int32_t>(repeat / 1s)};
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
