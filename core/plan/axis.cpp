#include "core/plan/axis.hpp"

#include "core/plan/operators.hpp"
#include "core/plan/streams.hpp"

namespace rql::plan {
namespace {

/// Whether a field, or each of like fields, reads the input slot at its own position and no other.
bool follows_its_slot(const Plan& plan, NodeId field, std::int64_t position) {
  std::int64_t own = 0;
  std::int64_t others = 0;
  const auto count = [&](NodeId node) {
    if (plan.kind(node) != Kind::input_slot) return;
    ++(plan.integer(node, Key::slot) == position && advances(plan, node) == is_like_fields(plan, field) ? own : others);
  };
  plan.for_each(field, [&](NodeId node) {
    count(node);
    if (plan.kind(node) == Kind::window_result)
      plan.for_each(window_groups(plan, plan.owner(field))[plan.integer(node, Key::group)], count);
  });
  return own > 0 && others == 0;
}

bool keeps_slots_in_place(const Plan& plan, NodeId stream) {
  std::int64_t position = 0;
  for (const NodeId field : fields(plan, stream)) {
    if (!follows_its_slot(plan, field, position)) return false;
    position += plan.integer(field, Key::count, 1);
  }
  return true;
}

/// A plan that was compiled by release 1.1 has only a unit and a step.
std::optional<SlotAxis> stated_on(const Plan& plan, NodeId node) {
  const Value step = plan.get(node, Key::axis_step);
  if (!std::holds_alternative<double>(step)) return axis_in_text(plan.text(node, Key::axis));
  return SlotAxis{std::string(plan.text(node, Key::axis_unit)), std::get<double>(step)};
}

/// Walks from a stream or a FROM towards the sources, to the first node that states an axis. A pass has noted it on
/// each stream whose items are over `[_]`. Once the plan is compiled, items that were written out slot by slot keep a
/// plain axis too.
std::optional<SlotAxis> find_axis(const Plan& plan, NodeId node, std::int64_t slots, bool is_compiled) {
  for (bool is_guess = false; node != NodeId::none;) {
    if (std::optional<SlotAxis> axis = stated_on(plan, node))
      return axis->fits(slots) && (!is_guess || axis->is_plain()) ? axis : std::nullopt;
    if (plan.kind(node) == Kind::read) {
      node = plan.referent(node);
    } else if (is_from(plan.kind(node))) {
      const Arrangement arrangement = Operator(plan, node).arrangement();
      if (arrangement != Arrangement::kept && arrangement != Arrangement::mapped) break;
      node = plan.operands(node).front();
    } else {
      if (!is_compiled || !is_computed(plan, node) || !keeps_slots_in_place(plan, node)) break;
      node = from(plan, node);
      is_guess = true;
    }
  }
  return std::nullopt;
}

} // namespace

std::optional<SlotAxis> axis_of(const Plan& plan, NodeId stream) {
  if (!plan.has_any(Kind::operator_call) && !plan.has(stream, Key::axis)) return std::nullopt;
  std::int64_t slots = 0;
  for (const NodeId field : fields(plan, stream)) slots += plan.integer(field, Key::count, 1);
  return find_axis(plan, stream, slots, true);
}

std::optional<SlotAxis> operand_axis(const Plan& plan, NodeId from, std::int64_t slots) {
  return find_axis(plan, plan.operands(from).front(), slots, false);
}

} // namespace rql::plan
