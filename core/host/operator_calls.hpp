// Recording on an `operator_call` what its plugin declares, so that the plan is complete without the plugin.
#pragma once

#include "core/host/calls.hpp"
#include "core/plan/layouts.hpp"

namespace rql::host {

/// Prepares each operator in a FROM, split or not, from the inside out. It stops at one whose operand has no interval,
/// and at a refusal, which it gives.
Preparation record_operators(plan::Plan& plan, plan::Layouts& layouts, const Functions& functions, plan::NodeId from);

/// Why the facts on a split `operator_call` are not those that its plugin declares now; empty if they are.
std::string operator_mismatch(const plan::Plan& plan, plan::Layouts& layouts, const Functions& functions,
                              plan::NodeId call);

} // namespace rql::host
