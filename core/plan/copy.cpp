#include "core/plan/copy.hpp"

#include <vector>

namespace rql::plan {
namespace {

/// Gives `top` in the target the operands and attributes of the original, all the way down.
void copy_into(Plan& target, NodeId top, const Plan& plan, NodeId original, bool with_locations) {
  // The trees that attributes hold wait their turn, since those too can nest to any depth.
  std::vector<std::pair<NodeId, NodeId>> pending{{top, original}};
  std::vector<NodeId> stack;
  const auto create_like = [&](NodeId node) {
    return target.create(plan.kind(node), with_locations ? plan.location(node) : Location{});
  };
  while (!pending.empty()) {
    const NodeId copied_top = pending.back().first;
    const NodeId tree = pending.back().second;
    pending.pop_back();
    plan.for_each(tree, [&](NodeId node) {
      const NodeId copy = node == tree ? copied_top : create_like(node);
      for (const Attribute& each : plan.attributes(node)) {
        if (each.type == RQL_VALUE_NODE) pending.emplace_back(create_like(each.node), each.node);
        target.set(copy, each.key, each.type == RQL_VALUE_NODE ? pending.back().first : each.value());
      }
      const std::size_t count = plan.operands(node).size();
      for (const NodeId operand : std::span(stack).last(count)) target.append(copy, operand);
      stack.resize(stack.size() - count);
      stack.push_back(copy);
    });
  }
}

} // namespace

Plan copy_of(const Plan& plan) {
  Plan copy(plan.source());
  copy.keys() = plan.keys();
  copy_into(copy, copy.root(), plan, plan.root(), true);
  copy.take_changes();
  return copy;
}

NodeId import_tree(Plan& plan, const Plan& other, NodeId top, bool with_locations) {
  const NodeId copy = plan.create(other.kind(top), with_locations ? other.location(top) : Location{});
  copy_into(plan, copy, other, top, with_locations);
  return copy;
}

void relocate(Plan& plan, NodeId top, const std::function<Location(Location)>& moved) {
  for (std::vector pending{top}; !pending.empty();) {
    const NodeId tree = pending.back();
    pending.pop_back();
    plan.for_each(tree, [&](NodeId node) {
      if (plan.location(node) != Location{}) plan.set_location(node, moved(plan.location(node)));
      for (const Attribute& each : plan.attributes(node))
        if (each.type == RQL_VALUE_NODE) pending.push_back(each.node);
    });
  }
}

} // namespace rql::plan
