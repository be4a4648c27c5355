// What a column of times says: numbers of some unit, or dates and times of day as ISO 8601 writes them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cells.hpp"

namespace rql::csv {

/// In two parts, as a double alone would lose the microseconds of a time since 1970.
struct Instant {
  std::int64_t whole = 0;
  double fraction = 0;

  friend double operator-(const Instant& a, const Instant& b) {
    return static_cast<double>(static_cast<long double>(a.whole) - b.whole) + (a.fraction - b.fraction);
  }
};

std::optional<Instant> parse_number_time(std::string_view cell, DecimalMarks marks);

/// How to read a date such as 01/03/2024, which has its year last. With dots, the day always comes first.
enum class DateOrder { unknown, day_first, month_first };

/// Seconds since 1970, or since midnight if there is no date. Without a zone, a time is taken as it stands.
std::optional<Instant> parse_calendar_time(std::string_view cell, DateOrder order);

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

/// The unit that a label such as "Time (ms)" states, or null.
const TimeUnit* unit_in_label(std::string_view label);

/// Whether a label is one that people give to the time of a row.
bool names_time(std::string_view label);

} // namespace rql::csv
