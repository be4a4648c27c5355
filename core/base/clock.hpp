// Clock times as text. The types themselves are in the SDK, since readers and writers share them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <rql/clock.hpp>

namespace rql {

/// A date in ISO 8601, as in "2024-03-01", "2024-03-01T09:00" or "2024-03-01 09:00:00.25+01:00". Without "Z" or an
/// offset it is a local time.
std::optional<Time> parse_date(std::string_view text);

/// That, or a plain number of seconds, as in "-2.5" or "1/3".
std::optional<Time> parse_time(std::string_view text);

/// ISO 8601 in the time's own zone, as in "2024-03-01T09:00:00+01:00", or a plain time's number of seconds. By default
/// it has as many decimals as it needs: 0, 3, 6 or 9.
std::string time_text(const Time& time, std::optional<int> decimals = std::nullopt);

/// The decimals that show every time of a clock, so that a column of them has one form.
int decimals_of(const Clock& clock);

/// The first index whose time is at or after a dated one, which may lie before the stream's first. A local time is read
/// in the clock's zone. There is none for a zoned time on a clock whose zone is unknown.
std::optional<std::int64_t> first_index_from(const Clock& clock, const Time& time);

/// A local time as a clock in the zone of `other` would mean it. Any other time stays as it is.
Time in_zone_of(const Time& other, const Time& time);

/// The latest midnight that is not after a dated time, in its own zone.
Time midnight_before(const Time& time);

} // namespace rql
