// Splitting a run into parts that can be computed apart.
#pragma once

#include "core/run/computation.hpp"

namespace rql::run {

/// Throws an Error that gives every reason why the plan cannot be split.
void check_splittable(const plan::Plan& plan);

/// When the last SELECT of the whole run would end. It depends on the plan and its input, not on what is stored or
/// printed.
Fraction end_of_whole_run(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options);

} // namespace rql::run
