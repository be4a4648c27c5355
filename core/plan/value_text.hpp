// The value of a setting or an attribute, as a query could write it.
#pragma once

#include <string>

#include "core/plan/node.hpp"

namespace rql::plan {

/// As in 40, 1/3, 0.1 or 'taps.txt'. A tree is shown as "...".
std::string value_text(const Value& value);

} // namespace rql::plan
