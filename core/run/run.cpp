#include "core/run/run.hpp"

#include <algorithm>

#include <rql/format.hpp>

#include "core/plan/streams.hpp"
#include "core/run/crew.hpp"
#include "core/run/parts.hpp"
#include "core/run/storing.hpp"

namespace rql::run {
namespace {

void check_commands_are_allowed(const plan::Plan& plan, const Options& options) {
  const plan::NodeId rule = first_system_rule(plan);
  if (rule == plan::NodeId::none || !options.storing || options.storing->allow_system) return;
  throw Error(Fault::plan, format("rule '{}' runs a shell command with DO SYSTEM", abridged(plan::name(plan, rule))),
              plan.source().place(plan.location(plan.operands(rule)[1])),
              {"if you trust the plan, add --allow-system"});
}

Summary run_computation(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
                        const Report& report, Interrupts& interrupts) {
  if (options.part) check_splittable(plan);
  check_commands_are_allowed(plan, options);
  Computation computation(plan, deployment, options, report, interrupts);
  if (options.part) computation.narrow(*options.part, end_of_whole_run(plan, deployment, options));
  Delivery delivery(plan, deployment, computation, options, report, interrupts);

  // A run that can simply be repeated never replaces whole results with a fragment against the user's will.
  const bool repeatable = delivery.is_staged() && !computation.inputs.has_live();
  const bool stores = std::ranges::any_of(computation.targets, &Target::stored);
  if (repeatable && stores && options.ending == Ending::input) interrupts.tolerate_closed_output();

  const std::vector<engine::StreamId> overflowed = work_through(computation, delivery, options, interrupts);
  const bool cut_short = !computation.schedule.is_finished();
  if (repeatable && interrupts.by_user())
    throw Error(Fault::run, "the run was interrupted, so it stored nothing", {},
                {"any earlier results are as they were"});
  computation.inputs.finish(!cut_short);

  Summary summary = delivery.commit();
  summary.cut_short = cut_short;
  for (const engine::StreamId stream : overflowed)
    summary.overflowed.emplace_back(plan::name(plan, plan.operands(plan.root())[stream]));
  for (Inputs::Entry& entry : computation.inputs)
    if (const std::int64_t count = entry.bad_values().count(); count > 0)
      summary.bad_values.push_back({entry.declaration().stream, count});
  return summary;
}

} // namespace

Summary run(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
            const Report& report, Interrupts&& interrupts) {
  try {
    return run_computation(plan, deployment, options, report, interrupts);
  } catch (const std::overflow_error& error) {
    throw Error(Fault::run, error.what());
  }
}

} // namespace rql::run
