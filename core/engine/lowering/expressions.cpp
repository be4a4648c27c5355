#include "core/engine/lowering/expressions.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/host/constants.hpp"
#include "core/host/shapes.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/copy.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {
namespace {

using plan::NodeId;

bool is_slot(Kind kind) { return kind == Kind::input_slot || kind == Kind::output_slot; }

bool is_call(Kind kind) { return kind >= Kind::call && kind <= Kind::aggregate_call; }

/// Whether a node's value is NULL wherever that of an operand is.
bool passes_nulls_on(const plan::Plan& plan, const host::Functions& functions, NodeId node,
                     std::span<const Shape> operands) {
  const Kind kind = plan.kind(node);
  if (kind != Kind::call && kind != Kind::recurrence_call)
    return kind >= Kind::add && kind <= Kind::complement && kind != Kind::logical_and && kind != Kind::logical_or;
  const host::Function& function = *functions.find(plan::name(plan, node));
  return host::resolve(function, operands, plan.integer(node, Key::length)).overload->handles_nulls == 0;
}

} // namespace

Slots Expressions::lower(std::span<const NodeId> items) {
  list_steps(items.front());
  return lower_steps(count_like_items(items));
}

/// The fields need no comparing. As in count_like_items(), they become one wide column only as far as the slots that
/// they read lie in a wide column already.
Slots Expressions::lower_like_fields(NodeId field, std::int64_t first) {
  list_steps(field);
  std::int64_t width = 1;
  for (Step& step : steps_) {
    step.advances = plan::advances(plan_, step.node);
    if (!step.advances) continue;
    step.offset = first;
    width = std::max(width, input_.extent(plan_.integer(step.node, Key::slot) + first));
  }
  width = std::min(width, plan_.integer(field, Key::count, 1) - first);
  return lower_steps(width >= least_wide ? width : 1);
}

void Expressions::list_steps(NodeId item) {
  nodes_.clear();
  list_nodes(item, nodes_);
  steps_.clear();
  for (const NodeId node : nodes_) steps_.push_back({node});
  if (plan_.has_any(Kind::across_call)) mark_acrosses();
}

Slots Expressions::lower_steps(std::int64_t width) {
  std::vector<Term> stack;
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    const Step& step = steps_[at];
    if (const Term* const known = step.across != 0 ? lowered_across(steps_[step.across].node) : nullptr) {
      stack.push_back(*known);
      at = step.across;
      continue;
    }
    const Kind kind = plan_.kind(step.node);
    if (kind == Kind::setting) continue;
    const std::size_t arity = kind == Kind::window_result ? 1 : host::arguments_of(plan_, step.node).size();
    builder_.location = plan_.location(step.node);
    const Term result = evaluate(step, width, std::span(stack).last(arity));
    stack.resize(stack.size() - arity);
    stack.push_back(result);
  }
  const Slots slots = by_block(stack.back()).slots;
  set_rate(true);
  return slots;
}

/// Each node comes after its operands, and the argument of a window group counts as the operand of its result.
void Expressions::list_nodes(NodeId item, std::vector<NodeId>& nodes) const {
  plan_.for_each(plan::expression_in(plan_, item), [&](NodeId node) {
    if (plan_.kind(node) == Kind::window_result)
      list_nodes(plan::window_groups(plan_, stream_)[plan_.integer(node, Key::group)], nodes);
    nodes.push_back(node);
  });
}

/// Gives the number of items, from the first on, that do the work of the steps. A slot advances if the second item
/// reads the one after it. One wide column pays only while some advancing slot lies in a wide column already, so the
/// count stops there. If it is below `least_wide`, the answer is 1.
std::int64_t Expressions::count_like_items(std::span<const NodeId> items) {
  const auto nodes_of = [&](std::int64_t item) {
    nodes_.clear();
    list_nodes(items[item], nodes_);
    return std::span<const NodeId>(nodes_);
  };
  if (std::ssize(items) < least_wide || nodes_of(1).size() != steps_.size()) return 1;

  std::int64_t most = 0;
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    Step& step = steps_[at];
    const std::int64_t slot = plan_.integer(step.node, Key::slot);
    step.advances =
        !step.is_fixed && is_slot(plan_.kind(step.node)) && plan_.integer(nodes_[at], Key::slot) == slot + 1;
    if (step.advances) most = std::max(most, std::min(input_.extent(slot), std::ssize(items)));
  }

  std::int64_t width = 1;
  for (; most >= least_wide && width < most; ++width) {
    const auto like = [&](const Step& step, NodeId other) { return is_like(step, other, width); };
    if (plan::shape(plan_, items[width]) != plan::shape(plan_, items[0])) break;
    if (!std::ranges::equal(steps_, nodes_of(width), like)) break;
    for (std::size_t at = 0; at < steps_.size(); ++at) {
      const NodeId node = steps_[at].node;
      std::vector<NodeId>& constants = steps_[at].constants;
      if (plan_.kind(node) != Kind::constant || (constants.empty() && plan::equal(plan_, node, nodes_[at]))) continue;
      constants.resize(width, node);
      constants.push_back(nodes_[at]);
    }
  }
  return width >= least_wide ? width : 1;
}

bool Expressions::is_like(const Step& step, NodeId other, std::int64_t distance) const {
  const NodeId node = step.node;
  const Kind kind = plan_.kind(node);
  if (plan_.kind(other) != kind || plan_.operands(other).size() != plan_.operands(node).size()) return false;
  if (kind == Kind::constant && !step.is_fixed) return plan::shape(plan_, other) == plan::shape(plan_, node);
  if (is_slot(kind)) {
    const std::int64_t slot = plan_.integer(node, Key::slot);
    const std::int64_t other_slot = plan_.integer(other, Key::slot);
    return other_slot == slot + (step.advances ? distance : 0) && input_.shape(other_slot) == input_.shape(slot);
  }
  if (kind != Kind::window_result) return plan::same_attributes(plan_, node, other);
  const auto rows = [&](NodeId result) {
    return plan_.integer(plan::window_groups(plan_, stream_)[plan_.integer(result, Key::group)], Key::rows);
  };
  return rows(other) == rows(node) && plan_.integer(other, Key::aggregate) == plan_.integer(node, Key::aggregate);
}

Expressions::Term Expressions::evaluate(const Step& step, std::int64_t width, std::span<const Term> operands) {
  set_rate(false);
  const NodeId node = step.node;
  const auto constant = [&](NodeId each) {
    return builder_.constant(host::constant_value(plan_, each), plan::shape(plan_, each));
  };
  if (plan_.kind(node) == Kind::across_call) return across(node, operands);
  if (plan_.kind(node) == Kind::slot_range) return {range(node), input_.first()};
  if (plan_.kind(node) == Kind::axis_position) return {positions(node), input_.first()};
  if (plan_.kind(node) == Kind::input_slot && input_.is_for_rules()) return {slot_of_helper(node), input_.first()};
  if (is_slot(plan_.kind(node))) {
    const std::int64_t slot = plan_.integer(node, Key::slot) + step.offset;
    return {input_.slots(slot, step.advances ? width : 1), input_.first(), false, true};
  }
  if (plan_.kind(node) == Kind::record_index && input_.hides_gaps()) {
    const bool is_single = lowering_.spacings[input_.rows()] == plan::Spacing::single;
    const Slots index = is_single ? builder_.constant(0.0, {Type::float64}) : combine(node, {}).slots;
    return {builder_.mask(index, *input_.gate()), input_.first(), false, true};
  }
  if (plan_.kind(node) != Kind::constant) return combine(node, operands);
  if (width == 1 || step.constants.empty()) return {constant(node), input_.first()};
  std::vector<Slots> parts;
  for (const NodeId each : step.constants) parts.push_back(constant(each));
  return {builder_.stack(parts), input_.first()};
}

/// In a rule, a slot of the input is what a macro's helper has computed. It is read as a field would read it.
Slots Expressions::slot_of_helper(NodeId slot) {
  Expressions field(lowering_, stream_, Input(lowering_, plan_.position(stream_), false));
  return field.by_block(field.evaluate({slot}, 1, {})).slots;
}

/// An operator or a call. It works by the block if any of its operands does.
Expressions::Term Expressions::combine(NodeId node, std::span<const Term> operands) {
  Term result{{}, operands.empty() ? input_.first() : 0, std::ranges::any_of(operands, &Term::is_by_block)};
  std::vector<Slots> arguments;
  std::vector<Shape> shapes;
  std::int64_t width = 1;
  for (const Term& operand : operands) {
    const Term term = result.is_by_block ? by_block(operand) : operand;
    arguments.push_back(term.slots);
    shapes.push_back(term.slots.shape);
    width = std::max(width, term.slots.count);
    result.first = std::max(result.first, term.first);
  }
  set_rate(result.is_by_block);
  // The index that a function takes counts the rows that it is given, which here are blocks.
  if (result.is_by_block && !plan_.operands(node).empty() && plan_.kind(plan_.operands(node)[0]) == Kind::record_index)
    arguments[0] = builder_.column(builder_.operation(Kind::record_index), shapes[0], 1);

  const bool is_window = plan_.kind(node) == Kind::window_result;
  const Kind kind = is_window ? Kind::aggregate_call : plan_.kind(node);
  if (kind < Kind::constant)
    throw Error(Fault::plan, fmt::format("stream '{}' holds a '{}' node, which cannot be evaluated",
                                         abridged(plan::name(plan_, stream_)), plan::name_of(kind)));
  // A recurrence, a block under WHERE, and an aggregate over blocks must all skip the indices at which there is no
  // record. Their arguments may have values there, as coalesce(x, 0) has, so they are masked.
  const std::optional<Slots>& gate = result.is_by_block ? lowering_.gates[input_.stream()] : input_.gate();
  const bool folds_block = kind == Kind::aggregate_call && !is_window && !plan_.has(node, Key::rows);
  const bool skips_gaps = result.is_by_block ? kind == Kind::aggregate_call || kind == Kind::recurrence_call
                                             : input_.hides_gaps() && (folds_block || kind == Kind::recurrence_call);
  for (std::size_t at = 0; gate && skips_gaps && at < operands.size(); ++at) {
    if (folds_block && operands[at].has_gaps) continue;
    arguments[at] = builder_.mask(arguments[at], *gate);
    result.first = std::max(result.first, input_.first());
  }
  const value::Typing typing = host::result_shape(plan_, lowering_.layouts, lowering_.calls.functions(), node, shapes);
  if (!typing) throw Error(Fault::plan, typing.refusal, plan_.source().place(plan_.location(node)));

  const host::Function* const function =
      kind == Kind::recurrence_call ? lowering_.calls.functions().find(plan::name(plan_, node)) : nullptr;
  if (plan_.has(node, Key::latest) || (function != nullptr && function->form == host::Form::stream_operator)) {
    result.slots = look_ahead(node, std::move(arguments), typing.shape, result);
    return result;
  }

  if (folds_block) {
    const bool may_skip_gaps = input_.gate() && (input_.hides_gaps() || std::ranges::all_of(operands, &Term::has_gaps));
    result.slots = {NodeId::none, typing.shape, width};
    if ((may_skip_gaps && width > 1) || !has_even_blocks()) return gather(node, arguments, result, may_skip_gaps);
  }

  plan::Plan& columns = builder_.plan;
  const NodeId operation = builder_.operation(kind, arguments);
  for (const plan::Attribute& each : plan_.attributes(node))
    if (each.type != RQL_VALUE_NODE && each.key != Key::group && each.key != Key::result)
      columns.set(operation, each.key, each.value());
  if (is_window)
    columns.set(operation, Key::rows,
                plan_.integer(plan::window_groups(plan_, stream_)[plan_.integer(node, Key::group)], Key::rows));
  for (const NodeId setting : plan_.operands(node).subspan(is_window ? 0 : arguments.size()))
    columns.append(operation, plan::import_tree(columns, plan_, setting, true));
  if (is_call(kind)) columns.set(operation, Key::interval, builder_.interval);
  if (input_.gate() && std::ranges::any_of(operands, &Term::has_gaps))
    result.has_gaps = passes_nulls_on(plan_, lowering_.calls.functions(), node, shapes);

  // A built-in window is the same wherever its argument begins.
  const std::int64_t rows = columns.integer(operation, Key::rows);
  if (kind == Kind::recurrence_call ||
      (kind == Kind::aggregate_call && (rows == 0 || !plan_.has(node, Key::aggregate))))
    columns.set(operation, Key::origin, result.first);
  if (kind == Kind::aggregate_call && rows > 0) result.first += rows - 1;
  if (kind == Kind::aggregate_call && rows == 0) {
    columns.set(operation, Key::step, input_.ratio().operand);
    result.first /= input_.ratio().operand;
    result.is_by_block = true;
    set_rate(true);
  }
  result.slots = result_of(node, operation, typing.shape, width);
  if (kind == Kind::recurrence_call && gate && !result.is_by_block &&
      (input_.hides_gaps() || std::ranges::all_of(operands, &Term::has_gaps)))
    result.has_gaps |= lowering_.calls.resolve(columns, operation, shapes).prepared->skips_nulls();
  return result;
}

/// An aggregate over `a TO b`, or an operator. Both are cut short where the input begins and ends.
///
/// An aggregate skips NULLs, so it is an ordinary window over arguments that are NULL beyond those ends. They are moved
/// by a, so that the window of record n begins at row n, and no row has a negative index.
Slots Expressions::look_ahead(NodeId call, std::vector<Slots> arguments, Shape shape, const Term& input) {
  plan::Plan& columns = builder_.plan;
  const auto bound = [&](NodeId operation) {
    columns.set(operation, Key::origin, input.first);
    columns.set(operation, Key::stream, input.is_by_block ? builder_.stream : lowering_.name_of(input_.rows()));
  };
  const bool is_window = plan_.kind(call) == Kind::aggregate_call;
  const std::int64_t earliest = plan_.integer(call, Key::earliest);
  const std::int64_t width = std::ranges::max(arguments, {}, &Slots::count).count;
  for (Slots& argument : std::span(arguments).first(is_window ? arguments.size() : 0)) {
    const NodeId pad = builder_.operation(Kind::pad, {&argument, 1});
    columns.set(pad, Key::shift, earliest);
    bound(pad);
    argument = builder_.column(pad, argument.shape, argument.count);
  }

  const NodeId operation = builder_.operation(is_window ? Kind::aggregate_call : Kind::operate, arguments);
  for (const Key key : {Key::name, Key::aggregate, Key::rows})
    if (plan_.has(call, key)) columns.set(operation, key, plan_.get(call, key));
  for (const NodeId setting : plan_.operands(call).subspan(arguments.size()))
    columns.append(operation, plan::import_tree(columns, plan_, setting, true));
  columns.set(operation, Key::interval, builder_.interval);

  const std::int64_t rows = plan_.integer(call, Key::rows, 1);
  std::pair<plan::Value, plan::Value> reach{earliest, earliest + rows - 1};
  if (is_window) {
    if (!plan_.has(call, Key::aggregate)) columns.set(operation, Key::origin, input.first);
  } else {
    bound(operation);
    columns.set(operation, Key::width, rows);
    const host::PreparedCall::Operation& declared =
        lowering_.calls.resolve(columns, operation, {}).prepared->operation();
    reach = {declared.oldest, declared.newest};
  }
  // The plan's timing rests on these two.
  if (reach != std::pair(plan_.get(call, Key::earliest), plan_.get(call, Key::latest)))
    throw Error(Fault::plan, "this call does not read the records that the plan was compiled for",
                plan_.source().place(plan_.location(call)), {"compile it again, with the pass resolveLookAhead"});
  Slots result = result_of(call, operation, shape, width);
  if (is_window) result.shift = rows - 1;
  return result;
}

std::int64_t Expressions::results_of(NodeId call) const {
  return lowering_.calls.functions().find(plan::name(plan_, call))->results;
}

/// The column of a function with several results has the first of every slot, then the second of every slot, and so on.
Slots Expressions::result_of(NodeId node, NodeId operation, Shape shape, std::int64_t width) {
  if (!plan_.has(node, Key::result)) return builder_.column(operation, shape, width);
  const std::int64_t results = results_of(node);
  builder_.plan.set(operation, Key::count, results);
  return builder_.column(operation, shape, width * results).part(plan_.integer(node, Key::result) * width, width);
}

} // namespace rql::engine
