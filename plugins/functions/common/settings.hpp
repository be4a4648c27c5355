#pragma once

#include <rql/settings.hpp>

/// A setting that is no time, and so refuses a duration. `meaning` completes "this setting is ...".
inline double plain_number(rql::Settings settings, std::size_t i, std::string_view meaning) {
  if (settings.is_duration(i)) settings.refuse(i, rql::format("this setting is {}, not a duration", meaning));
  return settings.number(i);
}

inline double hertz(rql::Settings settings, std::size_t i) { return plain_number(settings, i, "a frequency in hertz"); }

/// A setting that counts records. A duration is the nearest count.
inline std::int64_t count_of_records(rql::Settings settings, std::size_t i) {
  if (!settings.is_duration(i)) return settings.whole(i);
  if (std::abs(settings.number(i) * settings.rate()) > 0x1p53)
    settings.refuse(i, "this duration holds too many records");
  return static_cast<std::int64_t>((settings.fraction(i) / settings.interval() + rql::Fraction(1, 2)).floor());
}
