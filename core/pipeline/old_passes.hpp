// Keeps a pass from damaging a plan whose vocabulary is newer than its author knew.
#pragma once

#include <optional>

#include "core/pipeline/step.hpp"

namespace rql::pipeline {

/// Something in a plan that a pass has not been written for.
struct NewWord {
  plan::NodeId node;
  std::string name;
};

/// The first kind, semantic attribute or form of function in the plan that is newer than this level, if any.
std::optional<NewWord> word_newer_than(std::uint32_t level, const plan::Plan& plan, const host::Functions& functions);

/// Runs a pass of this pipeline. One that is too old for the plan runs on a copy, for its messages alone, with a
/// warning if it would have changed something; or throws Error(Fault::plan) if the plan cannot do without its work.
void run_step(const Step& step, const Steps& steps, plan::Plan& plan, const host::PassEnvironment& environment);

} // namespace rql::pipeline
