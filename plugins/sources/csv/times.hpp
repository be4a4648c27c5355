// What a cell in a column of times says: a number of some unit, or a date and a time of day.
#pragma once

#include <optional>

#include <rql/clock.hpp>

#include "cells.hpp"

namespace date {
class time_zone;
}

namespace rql::csv {

inline constexpr std::int64_t seconds_in_a_day = 86400;

/// In two parts, as a double alone would lose the microseconds of a time since 1970.
struct Instant {
  /// Small enough that the difference of two fits.
  std::int64_t whole = 0;
  double fraction = 0;

  friend double operator-(const Instant& a, const Instant& b) {
    return static_cast<double>(a.whole - b.whole) + (a.fraction - b.fraction);
  }
};

/// Reads digits, and any fraction after the mark, and gives their end; or null if they are none or too many.
[[gnu::always_inline]] inline const char* take_decimal(const char* at, char mark, Instant& number) {
  std::uint64_t whole = 0, fraction = 0;
  const char* const point = add_digits(at, whole);
  const char* const past = *point == mark && mark != 0 ? add_digits(point + 1, fraction) : point;
  if (point == at || point - at > 19 || whole >= std::uint64_t{1} << 62 || past - point > 16) return nullptr;
  number = {static_cast<std::int64_t>(whole), static_cast<double>(static_cast<std::int64_t>(fraction)) /
                                                  powers_of_ten[past == point ? 0 : past - point - 1]};
  return past;
}

std::optional<Instant> parse_number_time(std::string_view cell, DecimalMark mark);

/// How to read a date such as 01/03/24. Unless it is stated, the day comes first in a date with dots.
enum class DateOrder { unknown, day_first, month_first, year_first };
inline constexpr std::array<std::string_view, 3> date_orders{"day_first", "month_first", "year_first"};

struct CalendarStyle {
  /// As for strptime. Without one, the usual ways to write a time are tried, and 12:30 is hours and minutes.
  std::string format = {};
  DateOrder dates = DateOrder::unknown;
};

struct CalendarTime {
  Time::Kind kind() const { return !has_date ? Time::Kind::plain : utc_offset ? Time::Kind::zoned : Time::Kind::local; }
  Instant instant() const { return {wall.whole - utc_offset.value_or(0), wall.fraction}; }

  /// The seconds that the clock on the wall shows, since 1970 or else since midnight.
  Instant wall = {};
  bool has_date = false;
  bool has_clock = false;
  /// The seconds by which that clock is ahead of UTC, if the text says.
  std::optional<std::int32_t> utc_offset = {};
};

std::optional<CalendarTime> parse_calendar(std::string_view cell, const CalendarStyle& style);

/// A cell as a date or a time of day, in whichever order of day and month can read it.
std::optional<CalendarTime> any_calendar_time(std::string_view cell);

/// Null if there is no such zone.
const date::time_zone* find_zone(std::string_view name);

struct ZoneOffset {
  std::int32_t seconds = 0;
  /// If the clocks went back over this time, how much later it came again.
  std::int32_t repeat = 0;

  bool operator==(const ZoneOffset&) const = default;
};

/// The offset from UTC of a time on the wall. Empty if the clocks skipped that time.
std::optional<ZoneOffset> offset_in(const date::time_zone& zone, std::int64_t wall);

/// Whether a time on the wall is early on a Sunday in spring or autumn, when most countries change their clocks.
bool may_change_clocks(std::int64_t wall);

inline bool is_unix_time(double seconds) { return seconds > 5e8 && seconds < 5e9; }
/// Spreadsheets count days from the end of 1899. These are the years from 1982 to 2064.
inline bool is_spreadsheet_day(double days) { return days > 30000 && days < 60000; }

struct TimeUnit {
  std::string_view name;
  double seconds;
  /// Its other spellings, each between spaces.
  std::string_view spellings;
};

inline constexpr std::array<TimeUnit, 7> time_units{{
    {"s", 1, " sec secs second seconds "},
    {"ms", 1e-3, " msec millis millisecond milliseconds "},
    {"us", 1e-6, " \xC2\xB5s \xCE\xBCs usec micros microsecond microseconds "},
    {"ns", 1e-9, " nsec nanos nanosecond nanoseconds "},
    {"min", 60, " mins minute minutes "},
    {"h", 3600, " hr hrs hour hours "},
    {"d", 86400, " day days "},
}};

const TimeUnit* find_time_unit(std::string_view word);

/// The unit, in seconds, in which a step is as long as an interval, to within a factor.
inline std::optional<double> unit_that_makes(double step, double interval, double factor) {
  for (const TimeUnit& unit : time_units)
    if (step * unit.seconds < interval * factor && step * unit.seconds * factor > interval) return unit.seconds;
  return std::nullopt;
}

} // namespace rql::csv
