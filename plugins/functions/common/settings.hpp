#pragma once

#include <rql/settings.hpp>

/// A setting that is no time, and so refuses a duration. `meaning` completes "this setting is ...".
inline double plain_number(rql::Settings settings, std::size_t i, std::string_view meaning) {
  if (settings.is_duration(i)) settings.refuse(i, rql::format("this setting is {}, not a duration", meaning));
  return settings.number(i);
}

inline double hertz(rql::Settings settings, std::size_t i) { return plain_number(settings, i, "a frequency in hertz"); }
