// Takes a plan of columns through a deployment's column passes, timing each and verifying what it leaves.
#pragma once

#include "core/host/columns.hpp"
#include "core/pipeline/compile.hpp"

namespace rql::pipeline {

/// The range counts the column passes, and claims nothing. Throws Error(Fault::plan), which names the pass if one
/// breaks the plan.
void run_column_passes(const Deployment& deployment, plan::Plan& columns, host::ColumnCalls& calls,
                       const Report& report, const PassRange& range = {});

/// All of them as a function of the plan, which is how the engine takes them. It refers to the deployment.
inline auto column_passes(const Deployment& deployment, Report report) {
  return [&deployment, report = std::move(report)](plan::Plan& columns, host::ColumnCalls& calls) {
    run_column_passes(deployment, columns, calls, report);
  };
}

} // namespace rql::pipeline
