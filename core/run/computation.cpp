#include "core/run/computation.hpp"

#include <cmath>

#include "core/base/cores.hpp"
#include "core/base/limits.hpp"
#include "core/pipeline/column_passes.hpp"
#include "core/plan/streams.hpp"
#include "core/run/lining_up.hpp"

namespace rql::run {
namespace {

/// A part gains by any warm-up. Threads gain only if each gets a few shares that are many times as long.
double longest_warm_up(const Options& options, const Sources& sources) {
  // Bad values are counted as the run passes them, so it must not go back.
  if (options.paced || options.on_bad_value != input::OnBadValue::stop) return 0;
  double seconds = 0;
  for (const Sources::Entry& entry : sources) {
    const input::Source& source = entry.source();
    if (source.is_sequential() || source.may_grow()) return 0;
    seconds = std::max(seconds, source.likely_length() * entry.interval().to_double());
  }
  if (options.part) return HUGE_VAL;
  return seconds / 16 / static_cast<double>(threads_for(options.threads));
}

engine::Tuning tuning_for(const Options& options, const Sources& sources) {
  engine::Tuning tuning = options.tuning;
  tuning.is_live |= options.paced || sources.has_live();
  if (!tuning.is_live) tuning.longest_warm_up = longest_warm_up(options, sources);
  return tuning;
}

/// The engine goes by the slots that it reads. But a source that is read in order holds whole records for a share.
Fraction usual_share_unit(const engine::Program& program, const Sources& sources) {
  constexpr std::size_t most_held_bytes = 8 << 20;
  Fraction unit = program.share_unit();
  for (const Sources::Entry& entry : sources) {
    if (!entry.source().is_sequential()) continue;
    const auto records = static_cast<std::int64_t>(most_held_bytes / value::record_bytes(entry.declaration().schema));
    while (unit > (records + 1) * entry.interval()) unit = unit / 2;
  }
  return unit;
}

} // namespace

Computation::Computation(const plan::Plan& compiled, const pipeline::Deployment& deployment, const Options& options,
                         std::span<const Subscription> subscriptions, const Report& report, Control& control)
    : plan(compiled), targets(choose_targets(plan, subscriptions, options.standby)),
      sources(plan, deployment.readers(), options, targets, report), lined_up(line_up(plan, options, sources, targets)),
      whole_results(plan, deployment, options, targets, sources, control),
      program(lined_up ? *lined_up : plan, deployment.functions(), pipeline::column_passes(deployment, report),
              engine_outputs(targets), whole_results.after(sources.constants()), tuning_for(options, sources)),
      extent(plan, options, targets, sources, program), live_input(plan, extent, options, report, control),
      scheduler(plan, extent, live_input, targets, program, options, control),
      share_unit(options.share_unit > 0 ? options.share_unit * extent.ticks().shortest()
                                        : usual_share_unit(program, sources)) {}

std::vector<const Target*> Computation::targets_of(const Sink& sink) const {
  std::vector<const Target*> found;
  for (const Subscription& each : sink.subscriptions()) found.push_back(&target(each.stream));
  return found;
}

void Computation::narrow(Part part, const Fraction& end) {
  const Fraction& unit = extent.ticks().shortest();
  const auto cut = [&](std::int64_t parts) {
    return Fraction::Term{ticks_until(end, unit)} * parts / part.count * unit;
  };
  const bool is_last = part.index == part.count;
  const Fraction own_from = cut(part.index - 1);
  const Fraction own_to = cut(part.index);
  Fraction from = own_from;
  Fraction to = own_to;
  for (Target& target : targets) {
    target.computed = target.own = {target.emitted_by(own_from), is_last ? limits::records : target.emitted_by(own_to)};
    if (target.around_firings.empty() || target.own.empty()) continue;
    target.computed = {std::max(target.origin, target.own.first + target.around_firings.first),
                       target.own.end - 1 + target.around_firings.end};
    from = std::min(from, target.emission_time(target.computed.first - 1));
    if (!is_last) to = std::max(to, target.emission_time(target.computed.end - 1));
  }
  // In order, the part works through the time before its own, and lets go of the input as it does.
  if (!scheduler.is_in_order()) scheduler.skip_to(from);
  if (!is_last) extent.stop_at(to);
}

void Computation::reopen(bool is_last) {
  for (Target& target : targets) {
    const std::int64_t reached = std::min(target.emitted_by(scheduler.now()), (*extent.ends())[target.stream]);
    target.own.first = target.computed.first = std::max(target.computed.first, reached);
  }
  extent.reopen(is_last);
  extent.foresee(0);
  Fraction from = scheduler.now();
  for (const Target& target : targets)
    if (target.computed.first < (*extent.ends())[target.stream])
      from = std::min(from, target.emission_time(target.computed.first - 1));
  scheduler.skip_to(from);
}

std::vector<Summary::Count> Computation::left_over() const {
  std::vector<Summary::Count> counts;
  const std::vector<std::int64_t>& ends = *extent.ends();
  for (const Target& target : targets) {
    if (target.subscriptions == 0 || !plan::is_computed(plan, target.node)) continue;
    if (plan.kind(plan::from(plan, target.node)) != Kind::every || ends[target.stream] == engine::endless) continue;
    if (ends[target.stream] >= target.own.end || target.emitted_by(scheduler.time_of(target)) < ends[target.stream])
      continue;
    const plan::NodeId input = plan.referent(plan::reads(plan, target.node)[0]);
    const Fraction covered = ends[target.stream] * target.interval / plan.fraction(input, Key::interval);
    const Fraction::Term first = std::max<Fraction::Term>(covered.ceil(), program.first(plan.position(input)));
    if (const std::int64_t end = ends[plan.position(input)]; end != engine::endless && end > first)
      counts.push_back({std::string(target.name), static_cast<std::int64_t>(end - first)});
  }
  return counts;
}

std::vector<engine::Range> Computation::records_used() const {
  std::vector<engine::Range> emitted(extent.ends()->size());
  for (const Target& target : targets)
    if (target.subscriptions > 0) emitted[target.stream] = overlap(target.computed, {0, scheduler.emitted_end(target)});
  return program.needs(emitted);
}

} // namespace rql::run
