// A manifest from release 1.0 that lists all its passes lacks those for newer syntax. It still compiles 1.0's plans.
#pragma once

#include "core/pipeline/deployment.hpp"
#include "core/plan/plan.hpp"

namespace rql::pipeline {

/// Throws Error(Fault::plan), at its first use, if the plan has syntax that the deployment's passes cannot compile.
void require_passes_for_syntax(const Deployment& deployment, const plan::Plan& plan);

} // namespace rql::pipeline
