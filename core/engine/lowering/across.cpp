// The part of Expressions that lowers f(ACROSS e).
//
// Each range of slots in e is one wide column, so e is too. The values of a wide column's row lie side by side, and
// laid end to end the rows are a single signal. The aggregate across a row is then the aggregate over a block of that
// signal, which every aggregate knows how to compute.
#include <algorithm>
#include <utility>

#include <rql/axis.hpp>

#include "core/base/diagnostic.hpp"
#include "core/engine/lowering/expressions.hpp"
#include "core/host/shapes.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/copy.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {

using plan::NodeId;

void Expressions::mark_acrosses() {
  // For each operand that awaits its operation, the place of its first step.
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    const Kind kind = plan_.kind(steps_[at].node);
    const std::size_t arity = kind == Kind::window_result ? 1 : plan_.operands(steps_[at].node).size();
    starts.push_back(at);
    starts.resize(starts.size() - arity);
    if (kind != Kind::across_call) continue;
    steps_[starts.back()].across = at;
    for (std::size_t inner = starts.back(); inner < at; ++inner) steps_[inner].is_fixed = true;
  }
}

const Expressions::Term* Expressions::lowered_across(NodeId call) const {
  for (auto [each, end] = acrosses_.equal_range(plan::hash(plan_, call)); each != end; ++each)
    if (plan::equal(plan_, each->second.first, call)) return &each->second.second;
  return nullptr;
}

Slots Expressions::range(NodeId node) {
  const auto refuse = [&](const std::string& why) {
    return Error(Fault::plan, why, plan_.source().place(plan_.location(node)));
  };
  const std::int64_t first = plan_.integer(plan_.operands(node).front(), Key::slot);
  const std::int64_t end = first + plan_.integer(node, Key::width);
  std::vector<Slots> parts;
  Shape highest;
  for (std::int64_t slot = first; slot < end; slot += parts.back().count) {
    parts.push_back(input_.slots(slot, std::min(input_.extent(slot), end - slot)));
    highest = value::higher(highest, parts.back().shape);
  }
  if (highest.type == Type::string) throw refuse("ACROSS folds numbers, but one of these slots is a STRING");
  for (Slots& part : parts) part = builder_.stored(part, highest);
  return builder_.stack(parts);
}

/// Of the slots that an `across_call` or an `axis_position` stands for.
Slots Expressions::positions(NodeId node) {
  const std::int64_t width = plan_.integer(node, Key::width);
  const SlotAxis axis = axis_in_text(plan_.text(node, Key::along)).value_or(SlotAxis{});
  if (!axis.fits(width))
    throw Error(Fault::plan, "an axis does not fit its slots", plan_.source().place(plan_.location(node)));
  std::vector<Slots> parts;
  for (std::size_t slot = 0; std::cmp_less(slot, width); ++slot)
    parts.push_back(builder_.constant(axis.position(slot), {Type::float64}));
  return builder_.stack(parts);
}

Expressions::Term Expressions::across(NodeId call, std::span<const Term> operands) {
  const std::int64_t width = plan_.integer(call, Key::width);
  const host::Function* const function = lowering_.calls.functions().find(plan_.text(call, Key::name));
  Term result{{}, 0, std::ranges::any_of(operands, &Term::is_by_block)};
  std::vector<Slots> signals;
  std::vector<Shape> shapes;
  for (const Term& operand : operands) {
    Term term = result.is_by_block ? by_block(operand) : operand;
    set_rate(result.is_by_block);
    if (signals.empty() && function != nullptr && function->takes_index) term.slots = positions(call);
    const Slots wide = builder_.stack(std::vector(term.slots.count == width ? 1 : width, term.slots));
    signals.push_back(builder_.column(builder_.operation(Kind::flatten, {&wide, 1}), wide.shape, 1));
    shapes.push_back(wide.shape);
    result.first = std::max(result.first, term.first);
  }
  const value::Typing typing = host::result_shape(plan_, lowering_.layouts, lowering_.calls.functions(), call, shapes);
  if (!typing) throw Error(Fault::plan, typing.refusal, plan_.source().place(plan_.location(call)));

  plan::Plan& columns = builder_.plan;
  const NodeId operation = builder_.operation(Kind::aggregate_call, signals);
  for (const NodeId setting : plan_.operands(call).subspan(signals.size()))
    columns.append(operation, plan::import_tree(columns, plan_, setting, true));
  for (const Key key : {Key::name, Key::aggregate})
    if (plan_.has(call, key)) columns.set(operation, key, plan_.get(call, key));
  columns.set(operation, Key::interval, Fraction(1));
  columns.set(operation, Key::step, width);
  columns.set(operation, Key::origin, plan::saturated(plan::Wide{result.first} * width));
  result.slots = result_of(call, operation, typing.shape, 1);
  // Like time(), it has no value at a record that is hidden. That also spares computing it there.
  if (!result.is_by_block && input_.hides_gaps()) {
    result.slots = builder_.mask(result.slots, *input_.gate());
    result.has_gaps = true;
  }
  acrosses_.emplace(plan::hash(plan_, call), std::pair(call, result));
  return result;
}

} // namespace rql::engine
