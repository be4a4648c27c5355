// What a plan holds that its listing does not show.
#pragma once

#include <string>

#include "core/plan/plan.hpp"

namespace rql::present {

/// A line for each attribute that a plugin or a WITH clause invented, as in "WITH q.power (multiply): site.unit = 'W'".
std::string invented_attributes(const plan::Plan& plan);

/// The same, with each stream's storage clauses and capacity and each field's size.
std::string unlisted_attributes(const plan::Plan& plan);

} // namespace rql::present
