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

bool is_needed_by_engine(std::string_view property);

} // namespace rql::pipeline
