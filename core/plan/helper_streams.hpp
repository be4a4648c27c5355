// Helpers: the streams that a pass adds for a query and joins to its FROM. The user sees neither them nor their slots.
#pragma once

#include <string>

#include "core/plan/plan.hpp"

namespace rql::plan {

std::string helper_name(std::int64_t number);

/// Whether a FROM expression is `x + y`, where y reads nothing but helpers.
bool joins_helpers(const Plan& plan, NodeId from);

/// A floating copy of a FROM expression, without the joined helpers that none of `expressions` reads. Those would delay
/// whatever is computed from it until they have records themselves.
NodeId without_unread_helpers(Plan& plan, NodeId from, std::span<const NodeId> expressions);

} // namespace rql::plan
