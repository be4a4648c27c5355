#pragma once

#include <vector>

#include <rql/plan.hpp>

/// Ends the pass if the fields that are sure to come cannot fit the plan's budget. Expanding them until it is spent
/// would take seconds. `expanded` tells by position which streams have their fields already.
void refuse_if_too_large(rql::Plan plan, const std::vector<bool>& expanded);
