// Sets of the properties that passes need, establish and invalidate.
#pragma once

#include <set>
#include <string>

namespace rql::pipeline {

using Properties = std::set<std::string, std::less<>>;

/// What holds of a plan that has just been parsed.
const Properties& initial_properties();

/// What must hold after the last pass, because the engine and the printers rely on it.
const Properties& final_properties();

/// What must hold as well, if the plan has syntax that release 1.0 had not.
const Properties& on_demand_properties();

/// Whether it is one of those two kinds.
bool is_needed_by_engine(std::string_view property);

} // namespace rql::pipeline
