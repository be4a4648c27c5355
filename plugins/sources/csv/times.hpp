// What a cell in a column of times says: a number of some unit, or a date and a time of day.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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

std::optional<Instant> parse_number_time(std::string_view cell, DecimalMarks marks);

/// How to read a date such as 01/03/24. Unless it is stated, the day comes first in a date with dots.
enum class DateOrder { unknown, day_first, month_first, year_first };
inline constexpr std::array<std::string_view, 3> date_orders{"day_first", "month_first", "year_first"};

struct CalendarStyle {
  /// As for strptime. Without one, the usual ways to write a time are tried.
  std::string format = {};
  DateOrder dates = DateOrder::unknown;
  /// Whether 12:30 is minutes and seconds, if anything says.
  std::optional<bool> has_minutes_first = {};
};

CalendarStyle style_of(std::string_view time_format);

struct CalendarTime {
  /// The seconds that the clock on the wall shows, since 1970 or else since midnight.
  Instant wall = {};
  bool has_date = false;
  bool has_clock = false;
  /// The seconds by which that clock is ahead of UTC, if the text says.
  std::optional<std::int32_t> utc_offset = {};
};

/// The date library is slow, so it is asked only for the hour, and only when the text around the minutes and seconds
/// differs from that of the cell before.
class CalendarParser {
public:
  explicit CalendarParser(CalendarStyle style);

  const CalendarStyle& style() const { return style_; }
  std::optional<CalendarTime> parse(std::string_view cell);

private:
  std::optional<CalendarTime> parse_hour(bool has_minutes) const;

  CalendarStyle style_;
  /// Whether the first colon, if there is one, stands between hours and minutes.
  bool can_split_;
  /// The text before the minutes and after the seconds, and what it means.
  std::string head_;
  std::string tail_;
  std::optional<CalendarTime> hour_;
};

/// A cell as a date or a time of day, in whichever order of day and month can read it.
std::optional<CalendarTime> any_calendar_time(std::string_view cell);

/// Null if there is no such zone.
const date::time_zone* find_zone(std::string_view name);

/// The offsets from UTC of times on the wall in one zone.
class ZoneOffsets {
public:
  struct Offset {
    std::int32_t seconds = 0;
    /// If the clocks went back over this time, how much later it came again.
    std::int32_t repeat = 0;
  };

  explicit ZoneOffsets(const date::time_zone* zone) : zone_(zone) {}

  /// Empty if the clocks skipped the time.
  std::optional<Offset> at(std::int64_t wall) { return wall >= from_ && wall < to_ ? Offset{usual_} : look_up(wall); }

private:
  std::optional<Offset> look_up(std::int64_t wall);

  const date::time_zone* zone_;
  /// A span without a change of the clocks, and its offset.
  std::int64_t from_ = 0;
  std::int64_t to_ = 0;
  std::int32_t usual_ = 0;
};

/// Whether a time on the wall is early on a Sunday in spring or autumn, when most countries change their clocks.
bool may_change_clocks(std::int64_t wall);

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

} // namespace rql::csv
