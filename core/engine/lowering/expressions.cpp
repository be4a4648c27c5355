#include "core/engine/lowering/expressions.hpp"

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/engine/lowering/aggregates.hpp"
#include "core/engine/lowering/operators.hpp"
#include "core/host/constants.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {

using plan::NodeId;

Expressions::Expressions(const plan::Plan& plan, Graph& graph, Sampler& sampler, Calls& calls, Scope scope)
    : plan_(plan), graph_(graph), sampler_(sampler), calls_(calls), scope_(std::move(scope)),
      groups_(plan::window_groups(plan, scope_.stream).size()) {}

View Expressions::lower(NodeId top) {
  const View view = by_block(term_of(top)).view;
  set_rate(true);
  return view;
}

Expressions::Term Expressions::term_of(NodeId top) {
  std::vector<Term> stack;
  plan_.for_each(top, [&](NodeId node) {
    if (plan_.kind(node) == Kind::setting) return;
    const std::size_t arity = host::arguments_of(plan_, node).size();
    const Term result = evaluate(node, std::span(stack).last(arity));
    stack.resize(stack.size() - arity);
    stack.push_back(result);
  });
  return stack.back();
}

Expressions::Term Expressions::evaluate(NodeId node, std::span<const Term> operands) {
  set_rate(false);
  const std::int64_t first = scope_.input.first;
  switch (plan_.kind(node)) {
  case Kind::constant: return {graph_.constant(host::constant_value(plan_, node), plan::shape(plan_, node)), first};
  case Kind::input_slot:
  case Kind::output_slot: return {scope_.slot(node), first};
  case Kind::record_index: return {graph_.add(recipe::Index{}, {Type::float64}, {}), first};
  case Kind::window_result: {
    const std::int64_t number = plan_.integer(node, Key::group);
    const NodeId group = plan::window_groups(plan_, scope_.stream)[number];
    if (!groups_.at(number)) groups_[number] = term_of(plan::WindowGroupView(plan_, group).argument);
    const std::int64_t rows = plan_.integer(group, Key::rows);
    const auto aggregate = static_cast<Aggregate>(plan_.integer(node, Key::aggregate));
    return {window(graph_, aggregate, groups_[number]->view, rows), groups_[number]->first + rows - 1};
  }
  default: return combine(node, operands);
  }
}

/// An operator or a call. It works by the block if any of its operands does.
Expressions::Term Expressions::combine(NodeId node, std::span<const Term> operands) {
  Term result{{}, operands.empty() ? scope_.input.first : 0, std::ranges::any_of(operands, &Term::is_by_block)};
  std::vector<View> views;
  for (const Term& operand : operands) {
    const Term term = result.is_by_block ? by_block(operand) : operand;
    views.push_back(term.view);
    result.first = std::max(result.first, term.first);
  }
  set_rate(result.is_by_block);
  const Calls::Rows rows{scope_.input.interval * (result.is_by_block ? scope_.step : 1), result.first};

  const Kind kind = plan_.kind(node);
  if (value::is_unary_operator(kind) || value::is_binary_operator(kind))
    result.view = apply(graph_, kind, views);
  else if (kind == Kind::call)
    result.view = calls_.scalar(node, views, rows);
  else if (kind == Kind::recurrence_call)
    result.view = calls_.recurrence(node, views, rows);
  else if (kind == Kind::aggregate_call && !result.is_by_block)
    result = aggregate(node, views, result.first);
  else
    throw Error(Fault::plan, fmt::format("stream '{}' holds a '{}' node, which cannot be evaluated",
                                         abridged(plan::name(plan_, scope_.stream)), plan::name_of(kind)));
  return result;
}

Expressions::Term Expressions::aggregate(NodeId node, std::span<const View> arguments, std::int64_t first) {
  const bool is_built_in = plan_.has(node, Key::aggregate);
  const auto built_in = static_cast<Aggregate>(plan_.integer(node, Key::aggregate));
  const Calls::Rows rows{scope_.input.interval, first};
  if (const std::int64_t width = plan_.integer(node, Key::rows); width > 0)
    return {is_built_in ? window(graph_, built_in, arguments[0], width)
                        : calls_.aggregate(node, arguments, rows, {width}),
            first + width - 1};

  const WindowEnds blocks{scope_.step, scope_.step, scope_.step - 1};
  const auto at_ends = [&](View sparse) {
    set_rate(true);
    return sampler_.pick(sparse, {{blocks.step}, blocks.phase, blocks.phase});
  };
  const auto fold = [&](Aggregate aggregate, View term) {
    set_rate(false);
    return at_ends(graph_.blamed(graph_.add(recipe::Summarise{nullptr, aggregate, blocks, first}, term.shape, {term})));
  };
  return {is_built_in ? fold_with(graph_, built_in, arguments[0], fold)
                      : at_ends(calls_.aggregate(node, arguments, rows, blocks)),
          first / scope_.step, true};
}

/// The term at the last input record of each block.
Expressions::Term Expressions::by_block(const Term& term) {
  if (term.is_by_block || scope_.step == 1) return term;
  set_rate(true);
  const std::int64_t last = scope_.step - 1;
  return {sampler_.thin(term.view, {{scope_.step}, last, last}), term.first / scope_.step, true};
}

void Expressions::set_rate(bool is_by_block) { graph_.set_speed(is_by_block ? 1 : static_cast<double>(scope_.step)); }

} // namespace rql::engine
