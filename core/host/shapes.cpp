#include "core/host/shapes.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include <fmt/core.h>

#include "core/host/calls.hpp"
#include "core/plan/columns.hpp"
#include "core/plan/streams.hpp"

namespace rql::host {
namespace {

using plan::NodeId;

NodeId stream_holding(const plan::Plan& plan, NodeId node) {
  const NodeId stream = plan.owner(node);
  if (stream == NodeId::none || plan.kind(stream) == Kind::source || plan.operands(stream).size() < 4)
    throw std::invalid_argument("a slot or a window result has no type until it is put into a stream of the plan; "
                                "result_shape() types a new node from the shapes of its operands");
  return stream;
}

value::Typing slot_shape(const plan::Plan& plan, plan::Layouts& layouts, NodeId node) {
  const NodeId stream = stream_holding(plan, node);
  const std::int64_t slot = plan.integer(node, Key::slot);
  if (plan.kind(node) == Kind::output_slot) return layouts.slot_shape(stream, slot);
  // A reference with no block in the input record is refused later. Until then it reads its stream's own record.
  if (plan.kind(node) == Kind::stream_slot && !plan.has(node, Key::offset))
    return layouts.slot_shape(plan.referent(node), slot);
  const NodeId input = plan::from(plan, stream);
  const std::int64_t first = plan.integer(node, Key::offset) + slot;
  if (plan::advances(plan, node) && !layouts.are_alike(input, first, plan.integer(node, Key::count)))
    return {.refusal = "like fields read slots of unlike shapes"};
  return layouts.slot_shape(input, first);
}

/// The highest type among the slots of a range. The search stops at a DOUBLE, so that a spectrum takes no time.
value::Typing range_shape(const plan::Plan& plan, plan::Layouts& layouts, NodeId range, std::span<const Shape> ends) {
  Shape highest = std::accumulate(ends.begin(), ends.end(), Shape{}, value::higher);
  const NodeId first = plan.operands(range).front();
  if (plan.kind(first) != Kind::input_slot && !plan.has(first, Key::offset)) return {highest};
  const NodeId input = plan::from(plan, stream_holding(plan, range));
  const std::int64_t start = plan.integer(first, Key::offset) + plan.integer(first, Key::slot);
  for (std::int64_t at = 1; at + 1 < plan.integer(range, Key::width) && highest.type < Type::float64; ++at)
    highest = value::higher(highest, layouts.slot_shape(input, start + at).shape);
  if (highest.type == Type::string) return {.refusal = "ACROSS folds numbers, but one of these slots is a STRING"};
  return {highest};
}

Shape group_shape(const plan::Plan& plan, NodeId result) {
  const std::span<const NodeId> groups = plan::window_groups(plan, stream_holding(plan, result));
  const auto group = static_cast<std::uint64_t>(plan.integer(result, Key::group));
  if (group >= groups.size()) throw std::invalid_argument(fmt::format("there is no window group {}", group));
  return plan::shape(plan, groups[group]);
}

value::Typing call_shape(const plan::Plan& plan, const Functions& functions, NodeId call,
                         std::span<const Shape> arguments) {
  const Function* const function = functions.find(plan::name(plan, call));
  if (function == nullptr)
    return {.refusal = fmt::format("'{}' is not a known RQL function", abridged(plan::name(plan, call)))};
  arguments = arguments.first(std::min(arguments.size(), arguments_of(plan, call).size()));
  return resolve(*function, arguments, plan.integer(call, Key::length)).typing;
}

bool is_typed(Shape shape) { return shape.type >= Type::byte && shape.type <= Type::string; }

} // namespace

value::Typing result_shape(const plan::Plan& plan, plan::Layouts& layouts, const Functions& functions, NodeId node,
                           std::span<const Shape> operands) {
  if (!std::ranges::all_of(operands, is_typed)) return {};
  const Kind kind = plan.kind(node);
  const auto aggregate = [&](Shape input) {
    return value::aggregate_shape(static_cast<Aggregate>(plan.integer(node, Key::aggregate)), input);
  };
  const auto highest = [&] { return std::accumulate(operands.begin(), operands.end(), Shape{}, value::higher); };
  switch (kind) {
  case Kind::constant: return {plan::shape(plan, node)};
  case Kind::input_slot:
  case Kind::output_slot:
  case Kind::stream_slot: return slot_shape(plan, layouts, node);
  case Kind::window_result: return aggregate(group_shape(plan, node));
  case Kind::slot_range: return range_shape(plan, layouts, node, operands);
  case Kind::axis_position:
  case Kind::record_index:
  case Kind::operate: return {{Type::float64}};
  case Kind::view: return {plan::shape(plan, plan::viewed(plan, node))};
  case Kind::load: return {plan::shape(plan, plan::column_holding(plan, node))};
  case Kind::convert: return {plan::shape(plan, node)};
  case Kind::fold: return aggregate(highest());
  case Kind::mask:
    if (operands.size() != 2) break;
    return {operands[0]};
  case Kind::gather:
    if (operands.size() < 3) break;
    if (plan.has(node, Key::name)) return call_shape(plan, functions, node, operands.subspan(2));
    return plan.has(node, Key::aggregate) ? aggregate(operands[2]) : value::Typing{operands[2]};
  case Kind::sample:
  case Kind::alternate:
  case Kind::flatten:
  case Kind::stack:
  case Kind::pad:
  case Kind::finite: return {highest()};
  case Kind::setting: {
    const bool is_text = std::holds_alternative<std::string_view>(plan.get(node, Key::value));
    return {{is_text ? Type::string : Type::float64, std::ssize(plan.text(node, Key::value))}};
  }
  case Kind::across_call:
  case Kind::aggregate_call:
    if (plan.has(node, Key::aggregate) && operands.size() == 1) return aggregate(operands[0]);
    [[fallthrough]];
  case Kind::recurrence_call:
  case Kind::call: return call_shape(plan, functions, node, operands);
  default: break;
  }
  if (kind == Kind::aggregate && operands.size() == 1) return aggregate(operands[0]);
  if (operands.size() == 1 ? value::is_unary_operator(kind) : operands.size() == 2 && value::is_binary_operator(kind))
    return value::operator_shape(kind, operands);
  throw std::invalid_argument(
      fmt::format("a '{}' node with {} operands has no type", plan::name_of(kind), operands.size()));
}

} // namespace rql::host
