// The attributes that a query gives in WITH clauses, held against those that the passes know.
#pragma once

#include "core/pipeline/step.hpp"

namespace rql::pipeline {

/// Gives each value the type with which a pass declares its attribute, or throws Error(Fault::plan). False if
/// the query has no such attribute.
bool type_attributes(const Steps& steps, plan::Plan& plan);

/// For when all passes have run: warns of each attribute that none has declared or asked for.
void warn_of_unknown_attributes(const Steps& steps, const plan::Plan& plan, const Report& report);

} // namespace rql::pipeline
