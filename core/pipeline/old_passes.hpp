// Keeps a pass from damaging a plan whose vocabulary is newer than its author knew.
#pragma once

#include <optional>

#include "core/pipeline/step.hpp"

namespace rql::pipeline {

/// Something in a plan that a pass has not been written for.
struct NewWord {
  plan::NodeId node;
  std::string name;
  /// Whether it is only the name in a plain call, and the plan has no other kind of new word.
  bool is_call = false;
};

/// The first kind, semantic attribute or form of function in the plan that is newer than the pass's level, if any.
std::optional<NewWord> word_newer_than(const Step& step, const plan::Plan& plan, const host::Functions& functions);

/// Whether the pass leaves none of those calls, tried on a copy. It then has its own meaning for names that a later
/// release gave to functions, and keeps it.
bool expands_the_calls(const Step& step, const plan::Plan& plan, const host::PassEnvironment& environment);

/// Runs the pass on a copy of the plan, for its messages alone, and warns if it would have changed something. Throws
/// Error(Fault::plan) if the plan cannot do without its work. `steps` are all those of its pipeline.
void run_old_pass(const Step& step, const Steps& steps, const NewWord& word, plan::Plan& plan,
                  host::PassEnvironment environment);

} // namespace rql::pipeline
