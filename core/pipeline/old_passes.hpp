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

/// Runs the pass on a copy of the plan, for its messages alone, and warns if it would have changed something. Throws
/// Error(Fault::plan) if the plan cannot do without its work. `steps` are all those of its pipeline.
void run_old_pass(const Step& step, const Steps& steps, const NewWord& word, plan::Plan& plan,
                  host::PassEnvironment environment);

} // namespace rql::pipeline
