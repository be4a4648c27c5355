// Helpers: the streams that a pass adds for a query and joins to its FROM. The user sees neither them nor their slots.
#pragma once

#include <string>

#include "core/plan/plan.hpp"

namespace rql::plan {

std::string helper_name(std::int64_t number);

/// Whether a pass has joined helpers to the FROM that the user wrote.
bool has_helpers(const Plan& plan, NodeId query);

/// Whether a FROM expression is `x + y`, where y reads nothing but helpers.
bool joins_helpers(const Plan& plan, NodeId from);

/// A floating copy of a FROM expression, without the joined helpers that none of `expressions` reads. Those would delay
/// whatever is computed from it until they have records themselves.
NodeId without_unread_helpers(Plan& plan, NodeId from, std::span<const NodeId> expressions);

/// A helper for a rule computes from the records of the rule's stream, but is joined to that stream's FROM, so it
/// cannot read them there. This adds a helper of this name that repeats the query, and gives a floating FROM that reads
/// it, joined with those of the query's helpers that `expressions` read.
NodeId input_for_rule(Plan& plan, NodeId query, std::string_view name, std::span<const NodeId> expressions);

} // namespace rql::plan
