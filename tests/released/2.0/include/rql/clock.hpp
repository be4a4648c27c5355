// Clock time: when a record was taken, as opposed to its index times the interval.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include <rql/abi/clock.h>
#include <rql/fraction.hpp>

namespace rql {

/// An instant. The C interface carries it to the nearest nanosecond.
struct Time {
  enum class Kind : RqlTimeKind {
    /// Seconds from some instant that has no date.
    plain = RQL_TIME_PLAIN,
    /// A date and time in an unknown zone, counted from 1970 as if that zone were UTC.
    local = RQL_TIME_LOCAL,
    /// A Unix time.
    zoned = RQL_TIME_ZONED,
  };
  static constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

  Kind kind = Kind::plain;
  Fraction seconds = 0;
  /// The seconds by which a zoned time's own clock is ahead of UTC.
  std::int32_t utc_offset = 0;

  static Time plain(const Fraction& seconds) { return {Kind::plain, seconds, 0}; }
  static Time local(const Fraction& seconds) { return {Kind::local, seconds, 0}; }
  static Time zoned(const Fraction& seconds, std::int32_t utc_offset = 0) { return {Kind::zoned, seconds, utc_offset}; }

  bool is_dated() const { return kind != Kind::plain; }
  /// The seconds, to the nearest nanosecond.
  Fraction::Term nanoseconds() const { return (seconds * nanoseconds_per_second + Fraction(1, 2)).floor(); }

  Time operator+(const Fraction& later) const { return {kind, seconds + later, utc_offset}; }
  friend bool operator==(const Time&, const Time&) = default;
};

/// Records that follow each other without a pause, from `index` up to the next stretch.
struct ClockStretch {
  std::int64_t index = 0;
  /// That of the record at `index`.
  Time time = {};

  friend bool operator==(const ClockStretch&, const ClockStretch&) = default;
};

/// The date and time of each index of a stream.
struct Clock {
  Fraction interval = 1;
  /// In order. There are none if the stream has no date, and several if its recording has paused.
  std::vector<ClockStretch> stretches = {};

  explicit operator bool() const { return !stretches.empty(); }

  /// The first stretch also covers the indices before it. There must be one.
  Time at(std::int64_t index) const {
    const ClockStretch& stretch =
        *std::prev(std::ranges::upper_bound(stretches.begin() + 1, stretches.end(), index, {}, &ClockStretch::index));
    return stretch.time + (Fraction(index) - stretch.index) * interval;
  }

  friend bool operator==(const Clock&, const Clock&) = default;
};

namespace detail {

inline RqlTime time_to_abi(const std::optional<Time>& time) {
  if (!time) return {0, 0, RQL_TIME_NONE, 0};
  const Fraction::Term nanoseconds = time->nanoseconds();
  const Fraction::Term seconds = Fraction(nanoseconds, Time::nanoseconds_per_second).floor();
  if (seconds != static_cast<std::int64_t>(seconds)) throw std::overflow_error("a time does not fit 64 bits");
  return {static_cast<std::int64_t>(seconds),
          static_cast<std::int64_t>(nanoseconds - seconds * Time::nanoseconds_per_second),
          static_cast<RqlTimeKind>(time->kind), time->utc_offset};
}

inline std::optional<Time> time_from_abi(const RqlTime& time) {
  if (time.kind == RQL_TIME_NONE) return std::nullopt;
  return Time{Time::Kind{time.kind}, time.seconds + Fraction(time.nanoseconds, Time::nanoseconds_per_second),
              time.utc_offset};
}

} // namespace detail
} // namespace rql
