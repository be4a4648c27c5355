// The debugging log, on standard error. RQL_LOG=debug turns it on; messages for users are Diagnostics instead.
#pragma once

#include <string_view>

#include <fmt/core.h>

namespace rql::log {

bool enabled();
void write(std::string_view line);

template <class... Values>
void debug(fmt::format_string<Values...> pattern, Values&&... values) {
  if (enabled()) write(fmt::format(pattern, std::forward<Values>(values)...));
}

} // namespace rql::log
