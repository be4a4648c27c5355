#include "core/pipeline/verifier/calls.hpp"

#include <algorithm>

#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

void check_call_width(const plan::Plan& plan, const host::Function& function, NodeId call, const RuleOut& rule_out) {
  const bool has_rows = plan.has(call, Key::rows) || plan.has(call, Key::duration);
  if (plan.kind(call) == Kind::recurrence_call && has_rows != function.takes_width) {
    rule_out(holds::forms_resolved, call,
             fmt::format("'{}' {} width", function.name, has_rows ? "takes no" : "needs a"));
  } else if (plan.kind(call) == Kind::call && (has_rows || (plan.has(call, Key::length) && !function.takes_width))) {
    rule_out(holds::calls_checked, call, fmt::format("'{}' takes no width", function.name));
  }
}

void check_call_operands(const plan::Plan& plan, const host::Function& function, NodeId call, const RuleOut& rule_out) {
  std::span<const NodeId> given = plan.operands(call);
  if (function.takes_index && !given.empty() && plan.kind(given.front()) == Kind::record_index) {
    given = given.subspan(1);
  } else if (function.takes_index) {
    rule_out(holds::forms_resolved, call, fmt::format("'{}' lacks its 'record_index'", function.name));
  }
  if (given.size() >= 64 || (function.arities >> given.size() & 1) == 0)
    return rule_out(holds::calls_checked, call,
                    fmt::format("'{}' cannot take {} arguments", function.name, given.size()));

  const std::size_t arguments = function.has_life_cycle ? function.parameters : given.size();
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (plan.kind(given[i]) == Kind::setting && i < arguments) {
      rule_out(holds::calls_checked, given[i], fmt::format("a setting stands for an argument of '{}'", function.name));
    } else if (plan.kind(given[i]) != Kind::setting && i >= arguments) {
      rule_out(holds::settings_read, given[i], fmt::format("a setting of '{}' is not a 'setting'", function.name));
    }
  }
}

} // namespace

void check_call(const plan::Plan& plan, const host::Functions& functions, NodeId call, const RuleOut& rule_out) {
  const Kind kind = plan.kind(call);
  if ((kind == Kind::aggregate_call || kind == Kind::across_call) && plan.has(call, Key::aggregate)) {
    if (plan.operands(call).size() != 1 || plan.kind(plan.operands(call).front()) == Kind::setting)
      fail(plan, call, always, "a built-in aggregate takes one argument");
    return;
  }
  if (kind == Kind::call && plan.integer(call, Key::length) < 0)
    fail(plan, call, always, "a call has a negative width");

  const std::string_view name = plan::name(plan, call);
  const host::Function* const function = functions.find(name);
  if (function == nullptr)
    return rule_out(holds::calls_checked, call,
                    fmt::format("it calls '{}', which no loaded plugin provides", abridged(name)));
  if (function->name != name)
    return rule_out(holds::calls_checked, call,
                    fmt::format("'{}' is not the canonical name of a function", abridged(name)));
  if (const Kind fitting = host::kind_of_call(function->form); !host::can_call(kind, function->form))
    return rule_out(kind == Kind::call ? holds::forms_resolved : holds::calls_checked, call,
                    fmt::format("'{}' is called by a '{}' node instead of a '{}' node", name, plan::name_of(kind),
                                plan::name_of(fitting)));
  if (const std::int64_t result = plan.integer(call, Key::result); result < 0 || result >= function->results)
    fail(plan, call, always, "'{}' has no result {}", name, result);
  check_call_width(plan, *function, call, rule_out);
  check_call_operands(plan, *function, call, rule_out);
}

void check_aggregate_calls(const plan::Plan& plan, NodeId expression, const RuleOut& rule_out) {
  const Kind from = plan.kind(plan::from(plan, plan.owner(expression)));
  const bool is_in_field = plan.kind(plan.parent(expression)) == Kind::field;
  // For each operand that awaits its operation, whether it holds the aggregate of a block.
  std::vector<bool> blocks;
  plan.for_each(expression, [&](NodeId node) {
    const bool is_aggregate = plan.kind(node) == Kind::aggregate_call;
    const bool is_block = is_aggregate && !plan.has(node, Key::rows) && !plan.has(node, Key::duration);
    const auto operands = blocks.end() - std::ssize(plan.operands(node));
    const bool holds_block = std::find(operands, blocks.end(), true) != blocks.end();
    blocks.erase(operands, blocks.end());
    blocks.push_back(holds_block || is_block);
    if (!is_aggregate) return;

    if (!is_in_field) rule_out(holds::forms_resolved, node, "an aggregate stands in a window group or in a rule");
    if (is_block && holds_block)
      rule_out(holds::windows_grouped, node, "the aggregate of a block stands within another");
    if (!plan.has(node, Key::duration) && plan.integer(node, Key::rows, from == Kind::every ? 1 : 0) < 1)
      rule_out(holds::forms_resolved, node, "an aggregate covers no rows");
    if (from != Kind::read && from != Kind::every)
      rule_out(holds::windows_grouped, node, "there is an aggregate, but FROM has an operator");
  });
}

} // namespace rql::pipeline::verifier
