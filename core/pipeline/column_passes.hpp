// Takes a plan of columns through a deployment's column passes, timing each and verifying what it leaves.
#pragma once

#include "core/host/columns.hpp"
#include "core/pipeline/compile.hpp"

namespace rql::pipeline {

/// Who watches the passes. Any member may be empty.
struct ColumnWatch {
  /// Called with the plan once it is verified: before the first pass, and after each.
  std::function<void(const plan::Plan&)> on_start = {};
  std::function<void(const plan::Plan&, const Outcome&)> after_pass = {};
  std::function<void(const Step&, Location, std::string_view)> on_remark = {};
};

/// Throws Error(Fault::plan), which names the pass if one breaks the plan.
void run_column_passes(const Deployment& deployment, plan::Plan& columns, host::ColumnCalls& calls,
                       const Report& report, const ColumnWatch& watch = {});

/// The same as a function of the plan, which is how the engine takes it. It refers to the deployment.
inline auto column_passes(const Deployment& deployment, Report report, ColumnWatch watch = {}) {
  return [&deployment, report = std::move(report), watch = std::move(watch)](plan::Plan& columns,
                                                                             host::ColumnCalls& calls) {
    run_column_passes(deployment, columns, calls, report, watch);
  };
}

} // namespace rql::pipeline
