// The host's part in the calls that passes expand: their arities, that they are all expanded, and who is told.
#pragma once

#include <span>

#include "core/pipeline/step.hpp"

namespace rql::pipeline {

/// Throws Error(Fault::configuration) if a pass with macros comes after the plan has been typed.
void check_macro_places(const Steps& steps);

/// The names of the macros of these passes, whether they are on or off.
host::MacroNames macro_names(std::span<const Step> steps);

/// The calls in the plan that bear the name of one of the pass's macros.
std::vector<plan::NodeId> macro_calls(const Step& step, const plan::Plan& plan);

/// Throws Error(Fault::plan) if there are such calls but the pass is off, or if one fits none of its macros.
void check_macro_calls(const Step& step, const plan::Plan& plan, std::span<const plan::NodeId> calls);

/// For each of those calls, the line of help for a message about what stands in its place.
host::TextByLocation describe_expansions(const Step& step, const plan::Plan& plan, std::span<const plan::NodeId> calls);

/// For when the pass has run: throws Error(Fault::plan), and blames it, if such a call is left.
void require_expanded(const Step& step, const plan::Plan& plan);

} // namespace rql::pipeline
