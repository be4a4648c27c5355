#include "core/host/operator_calls.hpp"

#include <stdexcept>

#include <fmt/core.h>

namespace rql::host {
namespace {

/// `axis` is the text of the operation's, and must outlive the result.
std::vector<std::pair<Key, plan::Value>> facts_of(const PreparedCall::Operation& operation,
                                                  std::string_view axis = {}) {
  const auto only_if = [](bool condition, plan::Value value) { return condition ? value : plan::Value(); };
  const bool has_edges = operation.edges != RQL_EDGES_NONE;
  return {{Key::interval, operation.interval},
          {Key::oldest, operation.oldest},
          {Key::newest, operation.newest},
          {Key::pads, only_if(operation.pads || has_edges, std::int64_t{1})},
          {Key::reaches_end, only_if(has_edges, std::int64_t{1})},
          {Key::count, only_if(operation.slots > 0, operation.slots)},
          {Key::axis, only_if(!axis.empty(), axis)},
          {Key::slot_names, only_if(!operation.slot_names.empty(), std::string_view(operation.slot_names))}};
}

} // namespace

Preparation record_operators(plan::Plan& plan, plan::Layouts& layouts, const Functions& functions, plan::NodeId from) {
  if (!plan.has_any(Kind::operator_call)) return {};
  struct Result {
    std::int64_t width;
    Fraction interval;
  };
  std::vector<plan::NodeId> nodes;
  plan.postorder(from, nodes);
  std::vector<Result> stack;
  for (const plan::NodeId node : nodes) {
    if (!plan::is_from(plan.kind(node))) continue;
    if (plan.kind(node) == Kind::read) {
      stack.push_back({layouts.width(node), layouts.operands(node).intervals[0]});
      continue;
    }
    const plan::Operator operation(plan, node);
    if (stack.size() < operation.arity()) throw std::invalid_argument("an operator in FROM lacks an operand");
    plan::Operands operands;
    for (std::size_t side = operation.arity(); side-- > 0; stack.pop_back()) {
      if (stack.back().interval <= 0 || !stack.back().interval.is_small()) return {};
      operands.widths[side] = stack.back().width;
      operands.intervals[side] = stack.back().interval;
    }
    if (plan.kind(node) == Kind::operator_call) {
      Preparation prepared = prepare_operator(plan, functions, node, operands.intervals[0], operands.widths[0]);
      if (!prepared.call) return prepared;
      const PreparedCall::Operation& declared = prepared.call->operation();
      const std::string axis = declared.axis ? text_of_axis(*declared.axis) : "";
      for (const auto& [key, value] : facts_of(declared, axis))
        if (plan.get(node, key) != value) plan.set(node, key, value);
    }
    stack.push_back({operation.width(operands), operation.interval(operands)});
  }
  return {};
}

std::string operator_mismatch(const plan::Plan& plan, plan::Layouts& layouts, const Functions& functions,
                              plan::NodeId call) {
  const plan::Operands operands = layouts.operands(call);
  const Preparation prepared = prepare_operator(plan, functions, call, operands.intervals[0], operands.widths[0]);
  if (!prepared.call) return prepared.refusal.substr(0, prepared.refusal.find('\n'));
  for (const auto& [key, value] : facts_of(prepared.call->operation()))
    if (plan.keys().role(key) == Role::semantic && plan.get(call, key) != value)
      return fmt::format("its '{}' is not what the plugin declares", plan.keys().name(key));
  return {};
}

} // namespace rql::host
