// Takes a plan of columns through a deployment's column passes, timing each and verifying what it leaves.
#pragma once

#include "core/host/columns.hpp"
#include "core/pipeline/compile.hpp"

namespace rql::pipeline {

/// The range's positions are among the column passes, and its `claimed` is ignored. Throws Error(Fault::plan), which
/// names the pass if one breaks the plan.
void run_column_passes(const Deployment& deployment, plan::Plan& columns, host::ColumnCalls& calls,
                       const Report& report, const PassRange& range = {});

/// A function that runs all the column passes, in the form that the engine takes. The deployment must outlive it.
inline auto column_passes(const Deployment& deployment, Report report) {
  return [&deployment, report = std::move(report)](plan::Plan& columns, host::ColumnCalls& calls) {
    run_column_passes(deployment, columns, calls, report);
  };
}

} // namespace rql::pipeline
