#include "core/pipeline/column_passes.hpp"

#include <fmt/core.h>

#include "core/base/log.hpp"
#include "core/pipeline/fragments.hpp"
#include "core/pipeline/old_passes.hpp"
#include "core/pipeline/verifier/columns.hpp"

namespace rql::pipeline {
namespace {

void run_and_verify(const Deployment& deployment, plan::Plan& columns, host::ColumnCalls& calls, const Report& report,
                    const PassRange& range) {
  using Clock = std::chrono::steady_clock;
  const Steps& steps = deployment.column_passes();
  host::Extensions extensions{parse_expression, parse_pattern};
  std::string culprit = "lowering gave a broken plan";
  try {
    verifier::ColumnVerifier verifier(columns, calls);
    if (range.on_start) range.on_start(columns);
    for (std::size_t position = range.begin; position < std::min(range.end, steps.size()); ++position) {
      const Step& step = steps[position];
      if (!step.enabled) continue;
      log::debug("running {}", step.name);
      culprit = fmt::format("pass '{}' ({}) broke the plan", step.name, step.library);
      host::PassEnvironment environment{
          deployment.functions(), step.library, step.options, deployment.switches(), report, extensions, &calls};
      if (range.on_remark) environment.on_remark = std::bind_front(range.on_remark, std::cref(step));
      if (range.on_pattern) environment.on_pattern = std::bind_front(range.on_pattern, std::cref(step));
      const Clock::time_point started = Clock::now();
      run_step(step, steps, columns, environment);
      const Clock::time_point ran = Clock::now();
      const bool edited = verifier.check();
      if (range.after_pass) range.after_pass(columns, {step, edited, ran - started, Clock::now() - ran});
    }
  } catch (const verifier::Violation& violation) {
    throw verifier::as_error(violation, culprit, columns.source());
  }
}

} // namespace

void run_column_passes(const Deployment& deployment, plan::Plan& columns, host::ColumnCalls& calls,
                       const Report& report, const PassRange& range) {
  with_report(deployment, report, [&](const Report& to) { run_and_verify(deployment, columns, calls, to, range); });
}

} // namespace rql::pipeline
