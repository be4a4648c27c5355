// The parts of a well-formed stream, by name.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/plan/plan.hpp"
#include "core/value/records.hpp"

namespace rql::plan {

inline std::string_view name(const Plan& plan, NodeId node) { return plan.text(node, Key::name); }

inline std::span<const NodeId> fields(const Plan& plan, NodeId stream) {
  return plan.operands(plan.operands(stream)[0]);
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
  return plan.kind(clause[0]) == Kind::read ? clause : plan.operands(clause[0]);
}

/// The shape of a field, a window group or a constant.
inline Shape shape(const Plan& plan, NodeId node) {
  const auto type = static_cast<Type>(plan.integer(node, Key::type));
  if (type != Type::string) return {type};
  if (plan.kind(node) == Kind::constant) return {type, std::ssize(plan.text(node, Key::value))};
  return {type, plan.integer(node, Key::length)};
}

inline value::Schema schema(const Plan& plan, NodeId stream) {
  value::Schema result;
  for (const NodeId field : fields(plan, stream))
    result.push_back({std::string(name(plan, field)), shape(plan, field), plan.integer(field, Key::count, 1)});
  return result;
}

/// The value of a directive such as ":STORAGE", if the plan has it.
inline std::optional<std::string_view> directive(const Plan& plan, std::string_view wanted) {
  for (const NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::directive && name(plan, node) == wanted) return plan.text(node, Key::value);
  return std::nullopt;
}

} // namespace rql::plan
