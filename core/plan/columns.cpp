#include "core/plan/columns.hpp"

#include <stdexcept>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::plan {

NodeId add_column(Plan& plan, NodeId operation, const ColumnHead& head) {
  const NodeId column = plan.create(Kind::column, head.location, {operation});
  // No two nodes of a plan ever have the same id and generation.
  std::string name = "c" + std::to_string(static_cast<std::uint32_t>(column));
  if (plan.generation(column) != 0) name += "_" + std::to_string(plan.generation(column));
  plan.set(column, Key::name, name);
  plan.set(column, Key::stream, head.stream);
  plan.set(column, Key::type, static_cast<std::int64_t>(head.shape.type));
  if (head.shape.type == Type::string) plan.set(column, Key::length, head.shape.length);
  plan.set(column, Key::count, head.width);
  plan.set(column, Key::interval, head.interval);
  return plan.append(plan.root(), column);
}

NodeId viewed(const Plan& plan, NodeId view) {
  const NodeId column = plan.referent(view);
  if (column == NodeId::none || plan.kind(column) != Kind::column)
    throw std::invalid_argument(
        fmt::format("a view shows the column '{}', which does not exist", abridged(plan.text(view, Key::column))));
  return column;
}

NodeId column_holding(const Plan& plan, NodeId operation) {
  const NodeId column = plan.owner(operation);
  if (column == NodeId::none || plan.kind(column) != Kind::column)
    throw std::invalid_argument(
        fmt::format("a '{}' node means nothing outside a column", name_of(plan.kind(operation))));
  return column;
}

Reach reach_of(const Plan& plan, NodeId operation, std::size_t operand) {
  const Ratio ratio{plan.integer(operation, Key::step, 1), plan.integer(operation, Key::divisor, 1)};
  const std::int64_t phase = plan.integer(operation, Key::phase);
  if (plan.kind(operation) == Kind::alternate) return interleave_reach(ratio, operand);
  if (plan.kind(operation) == Kind::sample) return {ratio, phase, phase};
  if (plan.kind(operation) == Kind::pad) return {.offset = plan.integer(operation, Key::shift)};
  if (!plan.has(operation, Key::rows)) return {ratio, 0, ratio.operand - 1};
  return {ratio, phase + 1 - plan.integer(operation, Key::rows), phase};
}

void sort_columns(Plan& plan) {
  enum class Mark : std::uint8_t { unseen, open, placed };
  const std::span<const NodeId> tops = plan.operands(plan.root());
  std::vector<Mark> marks(tops.size());
  std::vector<NodeId> order;
  order.reserve(tops.size());

  // A depth-first search. A column is opened when it first comes to the top of the stack, and placed the second time.
  std::vector<NodeId> stack(tops.rbegin(), tops.rend());
  while (!stack.empty()) {
    const NodeId top = stack.back();
    Mark& mark = marks[plan.position(top)];
    if (mark != Mark::unseen) {
      if (std::exchange(mark, Mark::placed) == Mark::open) order.push_back(top);
      stack.pop_back();
      continue;
    }
    mark = Mark::open;
    plan.for_each(top, [&](NodeId node) {
      if (plan.kind(node) != Kind::view) return;
      const NodeId column = viewed(plan, node);
      if (marks[plan.position(column)] == Mark::open) throw std::invalid_argument("a column depends on itself");
      if (marks[plan.position(column)] == Mark::unseen) stack.push_back(column);
    });
  }
  if (!std::ranges::equal(order, tops)) plan.set_operands(plan.root(), order);
}

} // namespace rql::plan
