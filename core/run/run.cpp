#include "core/run/run.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/run/parts.hpp"
#include "core/run/storing.hpp"
#include "core/run/worker_pool.hpp"

namespace rql::run {
namespace {

void check_commands_are_allowed(const plan::Plan& plan, const Options& options) {
  const plan::NodeId rule = first_system_rule(plan);
  if (rule == plan::NodeId::none || !options.storing || options.storing->allow_system) return;
  throw Error(
      Fault::plan, fmt::format("rule '{}' runs a shell command with DO SYSTEM", abridged(plan::name(plan, rule))),
      plan.source().place(plan.location(plan.operands(rule)[1])), {"if you trust the plan, add --allow-system"});
}

/// A signal frees a source reader that is waiting for a FIFO by making it fail, which is then no failure of the run.
template <class Work>
void until_signal(const Interrupts& interrupts, Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.fault() != Fault::run || !interrupts.by_user()) throw;
  }
}

/// Whether an interruption is the usual way for the run to end, rather than a sign that work was left undone.
bool ends_at_a_signal(const Options& options) {
  return options.paced || (options.storing && options.storing->like_retractordb);
}

Summary nothing_stored(const Options& options, const Interrupts& interrupts) {
  if (interrupts.by_user() && !ends_at_a_signal(options))
    throw Error(Fault::run, "the run was interrupted, so it stored nothing", {},
                {"any earlier results are as they were"});
  Summary summary;
  summary.cut_short = true;
  return summary;
}

Summary run_computation(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
                        const Report& report, Interrupts& interrupts) {
  if (options.part) check_splittable(plan);
  check_commands_are_allowed(plan, options);
  std::optional<Computation> opened;
  until_signal(interrupts, [&] { opened.emplace(plan, deployment, options, report, interrupts); });
  if (!opened) return nothing_stored(options, interrupts);
  Computation& computation = *opened;
  if (options.part) computation.narrow(*options.part, end_of_whole_run(plan, deployment, options));
  Sinks sinks(plan, deployment, computation, options, report, interrupts);

  // A run that can simply be repeated never replaces whole results with a fragment against the user's will.
  const bool repeatable = sinks.is_staged() && !computation.sources.has_live();
  const bool stores = std::ranges::any_of(computation.targets, &Target::stored);
  if (repeatable && stores && options.ending == Ending::input) interrupts.tolerate_closed_output();

  std::vector<engine::StreamId> overflowed;
  until_signal(interrupts, [&] { overflowed = work_through(computation, sinks, options, interrupts); });
  const bool cut_short = !computation.scheduler.is_finished();
  const bool is_fragment = cut_short && stores && (repeatable || computation.scheduler.now() == 0);
  if ((repeatable && interrupts.by_user()) || (sinks.is_staged() && is_fragment))
    return nothing_stored(options, interrupts);
  computation.sources.finish(!cut_short);

  Summary summary = sinks.commit();
  if (options.storing && (!cut_short || ends_at_a_signal(options))) dispose_of_sources(plan);
  summary.cut_short = cut_short;
  for (const engine::StreamId stream : overflowed)
    summary.overflowed.emplace_back(plan::name(plan, plan.operands(plan.root())[stream]));
  for (Sources::Entry& entry : computation.sources)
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
