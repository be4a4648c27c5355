#include "core/pipeline/compile.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/base/log.hpp"
#include "core/host/names.hpp"
#include "core/pipeline/newer_syntax.hpp"
#include "core/pipeline/verifier/verifier.hpp"
#include "core/syntax/parser.hpp"

namespace rql::pipeline {
namespace {

using Clock = std::chrono::steady_clock;

/// Gives whether the plan was edited since it was last verified. `blame` begins the message if it is broken.
template <class Blame>
bool verify(verifier::Verifier& verifier, const plan::Plan& plan, const Properties& holding, Blame blame) {
  try {
    return verifier.check(holding);
  } catch (const verifier::Violation& violation) {
    const Place place =
        violation.location.size > 0 ? plan.source().place(violation.location) : Place{plan.source().name};
    throw Error(Fault::plan, fmt::format("{}: {}", blame(), violation.message), place, violation.help);
  }
}

void require_needs(const Step& step, const Properties& holding, const plan::Plan& plan) {
  for (const char* property : host::items_of(step.pass->needs))
    if (!holding.contains(property))
      throw Error(Fault::plan, fmt::format("pass '{}' needs '{}', which the saved plan lacks", step.name, property),
                  {plan.source().name}, {"resume with the manifest and the plugins that wrote the plan"});
}

} // namespace

Properties run_passes(const Deployment& deployment, plan::Plan& plan, const PassRange& range, const Report& report) {
  Properties holding = range.claimed.value_or(initial_properties());
  verifier::Verifier verifier(plan, deployment.functions());
  verify(verifier, plan, holding,
         [&] { return range.claimed ? "the saved plan is broken" : "the parser gave a broken plan"; });
  require_passes_for_syntax(deployment, plan);
  if (range.on_start) range.on_start(plan);

  host::Extensions extensions;
  const Steps& steps = deployment.passes();
  for (std::size_t position = range.begin; position < std::min(range.end, steps.size()); ++position) {
    const Step& step = steps[position];
    if (!step.enabled) continue;
    if (range.claimed) require_needs(step, holding, plan);
    log::debug("running {}", step.name);

    const Clock::time_point started = Clock::now();
    host::run_pass(*step.pass, plan,
                   {deployment.functions(), step.library, step.options, deployment.switches(), report, extensions});
    const Clock::time_point ran = Clock::now();
    step.apply_to(holding);
    const bool edited = verify(verifier, plan, holding,
                               [&] { return fmt::format("pass '{}' ({}) broke the plan", step.name, step.library); });
    if (range.after_pass) range.after_pass(plan, {step, edited, ran - started, Clock::now() - ran});
  }
  return holding;
}

plan::Plan compile(const Deployment& deployment, SourceText query, const Report& report,
                   const syntax::Overrides& overrides) {
  plan::Plan plan = syntax::parse(std::move(query), report, overrides);
  run_passes(deployment, plan, {}, report);
  return plan;
}

plan::Plan compile_file(const Deployment& deployment, const std::string& path, const Report& report,
                        const syntax::Overrides& overrides) {
  return compile(deployment, SourceText::read(path, limits::query_bytes), report, overrides);
}

} // namespace rql::pipeline
