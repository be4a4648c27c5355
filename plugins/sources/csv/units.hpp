// Telling a unit from any other word, so that a row of units is skipped and a row of damaged data is not.
#pragma once

#include <string_view>

namespace rql::csv {

/// Whether a cell is in brackets, or is made of known units, as "mV", "deg C" and "m/s^2" are.
bool is_unit(std::string_view cell);

} // namespace rql::csv
