#include "core/run/computation.hpp"

#include "core/base/limits.hpp"

namespace rql::run {

Computation::Computation(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
                         const Report& report, Interrupts& interrupts)
    : targets(choose_targets(plan, options)), sources(plan, deployment.readers(), options, report),
      program(plan, deployment.functions(), engine_outputs(targets), sources.constants(), options.tuning),
      extent(plan, options, targets, sources, program), scheduler(extent, targets, program, options, interrupts),
      stride(options.stride > 0 ? options.stride * extent.ticks().shortest() : program.stride()) {}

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
    if (target.dump_reach.empty() || target.own.empty()) continue;
    target.computed = {std::max(target.origin, target.own.first + target.dump_reach.first),
                       target.own.end - 1 + target.dump_reach.end};
    from = std::min(from, target.emission_time(target.computed.first - 1));
    if (!is_last) to = std::max(to, target.emission_time(target.computed.end - 1));
  }
  scheduler.skip_to(from);
  if (!is_last) extent.stop_at(to);
}

Worker::Worker(Computation& computation)
    : targets_(computation.targets), cursors_(computation.sources), evaluator_(computation.program, cursors_) {}

Results Worker::evaluate(const Fraction& from, const Fraction& to, const Extent::Ends& ends) {
  ranges_.resize(ends->size());
  for (const Target& target : targets_) {
    const engine::Range emitted{target.emitted_by(from), std::min(target.emitted_by(to), (*ends)[target.stream])};
    ranges_[target.stream] = overlap(emitted, target.computed);
  }
  evaluator_.evaluate(ranges_);
  return {evaluator_, ranges_};
}

} // namespace rql::run
