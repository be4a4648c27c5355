#include "core/pipeline/verifier/timing.hpp"

#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {

void check_interval(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream) {
  const NodeId from = plan::from(plan, stream);
  const Fraction stated = plan.fraction(stream, Key::interval);
  if (stated != plan::Operator(plan, from).interval(layouts.operands(from)))
    fail(plan, stream, holds::intervals, "the interval {} is not the one that FROM gives", stated.to_string());
}

void check_start(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream, Holds due) {
  const NodeId from = plan::from(plan, stream);
  const std::int64_t origin = plan.integer(stream, Key::origin);
  const std::int64_t tail = plan.integer(stream, Key::tail);
  for (std::size_t side = 0; side < plan::reads(plan, stream).size(); ++side) {
    const NodeId input = layouts.input(from, side);
    const plan::Dependence dependence = layouts.dependence(from, side);
    if ((due & holds::origins) != 0 && dependence.needed(origin) < plan.integer(input, Key::origin))
      fail(plan, stream, holds::origins,
           "the origin {} is too early: that record reads record {} of '{}', which starts at {}", origin,
           dependence.needed(origin), abridged(plan::name(plan, input)), plan.integer(input, Key::origin));
    if ((due & holds::tails) == 0) continue;
    if (const plan::Wide least = dependence.least_tail(plan.integer(input, Key::tail)); tail < least)
      fail(plan, stream, holds::tails, "the tail {} is too short: it takes {} to wait for the records of '{}'", tail,
           Fraction::digits(least), abridged(plan::name(plan, input)));
  }
}

void check_decimation(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream) {
  const NodeId from = plan::from(plan, stream);
  if (plan.kind(from) == Kind::decimate && plan.fraction(from, Key::interval) < layouts.operands(from).intervals[0])
    fail(plan, from, holds::constraints_checked, "a decimation is faster than its operand");
}

} // namespace rql::pipeline::verifier
