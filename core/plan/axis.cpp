#include "core/plan/axis.hpp"

#include <algorithm>

#include "core/plan/operators.hpp"
#include "core/plan/streams.hpp"

namespace rql::plan {
namespace {

/// Whether a field reads the input slot at its own position, and no other.
bool follows_its_slot(const Plan& plan, NodeId field) {
  std::int64_t own = 0;
  std::int64_t others = 0;
  const auto count = [&](NodeId node) {
    if (plan.kind(node) != Kind::input_slot) return;
    ++(plan.integer(node, Key::slot) == static_cast<std::int64_t>(plan.position(field)) ? own : others);
  };
  plan.for_each(field, [&](NodeId node) {
    count(node);
    if (plan.kind(node) == Kind::window_result)
      plan.for_each(window_groups(plan, plan.owner(field))[plan.integer(node, Key::group)], count);
  });
  return own > 0 && others == 0;
}

} // namespace

std::optional<Axis> axis_of(const Plan& plan, NodeId stream) {
  const auto axis_in = [&](NodeId node) -> std::optional<Axis> {
    const Value step = plan.get(node, Key::axis_step);
    if (!std::holds_alternative<double>(step)) return std::nullopt;
    return Axis{plan.text(node, Key::axis_unit), std::get<double>(step)};
  };
  // A source has one only if it stands for a stream of another run, and it then comes first.
  if (!plan.has_any(Kind::operator_call) && !axis_in(plan.operands(plan.root()).front())) return std::nullopt;
  for (; is_computed(plan, stream); stream = plan.referent(reads(plan, stream).front())) {
    if (!std::ranges::all_of(fields(plan, stream), [&](NodeId field) { return follows_its_slot(plan, field); })) break;
    const NodeId clause = from(plan, stream);
    if (const std::optional<Axis> axis = axis_in(clause)) return axis;
    const Arrangement arrangement = Operator(plan, clause).arrangement();
    if (arrangement != Arrangement::kept && arrangement != Arrangement::mapped) break;
  }
  return axis_in(stream);
}

} // namespace rql::plan
