#include "core/pipeline/verifier/timing.hpp"

#include <algorithm>

#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

NodeId operand(const plan::Plan& plan, NodeId stream, std::size_t side) {
  return plan.referent(plan::reads(plan, stream)[side]);
}

Fraction interval(const plan::Plan& plan, NodeId node) { return plan.fraction(node, Key::interval); }

bool interval_suits(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream) {
  const NodeId from = plan::from(plan, stream);
  const Fraction own = interval(plan, stream);
  const Fraction a = interval(plan, operand(plan, stream, 0));
  switch (plan.kind(from)) {
  case Kind::join: return own == std::min(a, interval(plan, operand(plan, stream, 1)));
  case Kind::interleave: return 1 / own == 1 / a + 1 / interval(plan, operand(plan, stream, 1));
  case Kind::decimate: return own == interval(plan, from);
  case Kind::deinterleave_left:
  case Kind::deinterleave_right: return 1 / a == 1 / own + 1 / interval(plan, from);
  case Kind::slide: return own * layouts.width(operand(plan, stream, 0)) == a * plan.integer(from, Key::step);
  default: return own == a;
  }
}

/// The oldest record of one operand that the stream reads from its record n on.
Fraction::Term oldest_read(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream, std::size_t side,
                           std::int64_t n) {
  const NodeId from = plan::from(plan, stream);
  const NodeId input = operand(plan, stream, side);
  const auto scaled = [&](std::int64_t index) { return index * interval(plan, stream) / interval(plan, input); };
  switch (plan.kind(from)) {
  case Kind::shift: return n - plan.integer(from, Key::distance);
  case Kind::join:
  case Kind::deinterleave_right: return scaled(n).floor();
  case Kind::interleave: return side == 0 ? scaled(n).floor() : scaled(n).ceil();
  case Kind::decimate: return scaled(n).ceil();
  case Kind::deinterleave_left: return scaled(n + 1).ceil() - 1;
  case Kind::slide:
    return Fraction(n * plan.integer(from, Key::step) - layouts.width(from) + 1, layouts.width(input)).floor();
  default: {
    std::int64_t rows = 1;
    for (const NodeId group : plan::window_groups(plan, stream)) rows = std::max(rows, plan.integer(group, Key::rows));
    return n - rows + 1;
  }
  }
}

} // namespace

void check_interval(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream) {
  if (!interval_suits(plan, layouts, stream))
    fail(plan, stream, holds::intervals, "the interval {} is not the one that FROM gives",
         interval(plan, stream).to_string());
}

void check_origin(const plan::Plan& plan, plan::Layouts& layouts, NodeId stream) {
  const std::int64_t origin = plan.integer(stream, Key::origin);
  for (std::size_t side = 0; side < plan::reads(plan, stream).size(); ++side) {
    const NodeId input = operand(plan, stream, side);
    if (const Fraction::Term oldest = oldest_read(plan, layouts, stream, side, origin);
        oldest < plan.integer(input, Key::origin))
      fail(plan, stream, holds::origins,
           "the origin {} is too early: that record reads record {} of '{}', which starts at {}", origin,
           Fraction::digits(oldest), abridged(plan::name(plan, input)), plan.integer(input, Key::origin));
  }
}

void check_decimation(const plan::Plan& plan, NodeId stream) {
  const NodeId from = plan::from(plan, stream);
  if (plan.kind(from) == Kind::decimate && interval(plan, from) < interval(plan, operand(plan, stream, 0)))
    fail(plan, from, holds::constraints_checked, "a decimation is faster than its operand");
}

} // namespace rql::pipeline::verifier
