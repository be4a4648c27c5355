#include "core/pipeline/column_passes.hpp"

#include <fmt/core.h>

#include "core/base/log.hpp"
#include "core/pipeline/macros.hpp"
#include "core/pipeline/old_passes.hpp"
#include "core/pipeline/verifier/columns.hpp"

namespace rql::pipeline {

void run_column_passes(const Deployment& deployment, plan::Plan& columns, host::ColumnCalls& calls,
                       const Report& report, const ColumnWatch& watch) {
  using Clock = std::chrono::steady_clock;
  const Steps& steps = deployment.column_passes();
  host::Extensions extensions{.parse = parse_expression};
  std::string culprit = "lowering gave a broken plan";
  try {
    verifier::ColumnVerifier verifier(columns, calls);
    if (watch.on_start) watch.on_start(columns);
    for (const Step& step : steps) {
      if (!step.enabled) continue;
      log::debug("running {}", step.name);
      culprit = fmt::format("pass '{}' ({}) broke the plan", step.name, step.library);
      host::PassEnvironment environment{
          deployment.functions(), step.library, step.options, deployment.switches(), report, extensions, &calls};
      if (watch.on_remark) environment.on_remark = std::bind_front(watch.on_remark, std::cref(step));
      const Clock::time_point started = Clock::now();
      run_step(step, steps, columns, environment);
      const Clock::time_point ran = Clock::now();
      const bool edited = verifier.check();
      if (watch.after_pass) watch.after_pass(columns, {step, edited, ran - started, Clock::now() - ran});
    }
  } catch (const verifier::Violation& violation) {
    throw verifier::as_error(violation, culprit, columns.source());
  }
}

} // namespace rql::pipeline
