// The parts of a well-formed stream, by name.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/plan/like_fields.hpp"
#include "core/plan/plan.hpp"
#include "core/value/records.hpp"

namespace rql::plan {

inline std::string_view name(const Plan& plan, NodeId node) { return plan.text(node, Key::name); }

inline std::span<const NodeId> fields(const Plan& plan, NodeId stream) {
  return plan.operands(plan.operands(stream)[0]);
}

/// Whether a node is a query or a substrate, with all of its parts.
inline bool is_computed(const Plan& plan, NodeId node) {
  return (plan.kind(node) == Kind::query || plan.kind(node) == Kind::substrate) && plan.operands(node).size() == 4;
}

/// None for a source.
inline NodeId from(const Plan& plan, NodeId stream) {
  return plan.kind(stream) == Kind::source ? NodeId::none : plan.operands(stream)[1];
}

inline std::span<const NodeId> window_groups(const Plan& plan, NodeId stream) {
  return plan.kind(stream) == Kind::source ? std::span<const NodeId>() : plan.operands(plan.operands(stream)[2]);
}

inline std::span<const NodeId> rules(const Plan& plan, NodeId stream) {
  return plan.kind(stream) == Kind::source ? std::span<const NodeId>() : plan.operands(plan.operands(stream)[3]);
}

/// The `read` nodes of a split FROM, left to right; none for a source.
inline std::span<const NodeId> reads(const Plan& plan, NodeId stream) {
  if (plan.kind(stream) == Kind::source) return {};
  const std::span<const NodeId> clause = plan.operands(stream).subspan(1, 1);
  if (plan.kind(clause[0]) == Kind::read) return clause;
  const std::span<const NodeId> operands = plan.operands(clause[0]);
  return plan.kind(clause[0]) == Kind::operator_call ? operands.first(1) : operands;
}

/// The names in a stream's FROM clause, left to right, whether or not that has been split.
inline std::vector<std::string_view> inputs(const Plan& plan, NodeId stream) {
  std::vector<std::string_view> names;
  if (plan.kind(stream) == Kind::source) return names;
  plan.for_each(from(plan, stream), [&](NodeId node) {
    if (plan.kind(node) == Kind::read) names.push_back(plan.text(node, Key::stream));
  });
  return names;
}

/// "declaration", "query" or "substrate".
inline std::string_view stream_kind(const Plan& plan, NodeId stream) {
  return plan.kind(stream) == Kind::source ? "declaration" : name_of(plan.kind(stream));
}

/// The parts of a query or a substrate, for editing.
struct ComputedView {
  ComputedView(const Plan& plan, NodeId stream)
      : field_list(plan.operands(stream)[0]), from(plan.operands(stream)[1]),
        window_group_list(plan.operands(stream)[2]), rule_list(plan.operands(stream)[3]) {}

  NodeId field_list;
  NodeId from;
  NodeId window_group_list;
  NodeId rule_list;
};

/// The expression of a field, the argument of a window group or the condition of a rule. A source's field has none.
inline NodeId expression_in(const Plan& plan, NodeId holder) {
  return plan.operands(holder).empty() ? NodeId::none : plan.operands(holder).front();
}

struct RuleView {
  RuleView(const Plan& plan, NodeId rule)
      : name(plan::name(plan, rule)), condition(plan.operands(rule)[0]), action(plan.operands(rule)[1]) {}

  std::string_view name;
  NodeId condition;
  /// A `dump` or a `system`.
  NodeId action;
};

/// The shape of a field, a window group or a constant.
inline Shape shape(const Plan& plan, NodeId node) {
  const auto type = static_cast<Type>(plan.integer(node, Key::type));
  if (type != Type::string) return {type};
  if (plan.kind(node) == Kind::constant) return {type, std::ssize(plan.text(node, Key::value))};
  return {type, plan.integer(node, Key::length)};
}

inline value::Schema schema(const Plan& plan, NodeId stream) {
  value::Schema result;
  for (const NodeId field : fields(plan, stream)) {
    const Shape held = shape(plan, field);
    if (!is_like_fields(plan, field)) {
      result.push_back({std::string(name(plan, field)), held, plan.integer(field, Key::count, 1)});
      continue;
    }
    if (result.empty()) result.reserve(plan.integer(field, Key::count));
    for (const std::string_view each : like_names(plan, field)) result.push_back({std::string(each), held, 1});
  }
  return result;
}

/// The value of a directive such as ":STORAGE", if the plan has it.
inline std::optional<std::string_view> directive(const Plan& plan, std::string_view wanted) {
  for (const NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::directive && name(plan, node) == wanted) return plan.text(node, Key::value);
  return std::nullopt;
}

} // namespace rql::plan
