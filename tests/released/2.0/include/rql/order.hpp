// The two orders that passes put a plan in.
#pragma once

#include <map>
#include <vector>

#include <rql/plan.hpp>

namespace rql {
namespace detail {

/// Directives are included. A `read` of an unknown stream, or one that closes a cycle, is passed over.
inline std::vector<Stream> by_dependency(Plan plan) {
  struct Visit {
    Stream node;
    bool producers_placed;
  };
  const std::vector<Stream> nodes = plan.root().operands<Stream>();
  std::vector<Stream> order;
  order.reserve(nodes.size());
  std::vector<bool> seen(nodes.size());
  std::vector<Visit> pending;
  for (const Stream start : nodes) {
    for (pending.push_back({start, false}); !pending.empty();) {
      const auto [node, producers_placed] = pending.back();
      pending.pop_back();
      if (producers_placed) {
        order.push_back(node);
      } else if (const std::size_t position = node.position(); !seen[position]) {
        seen[position] = true;
        pending.push_back({node, true});
        if (!node.is(Kind::query) && !node.is(Kind::substrate)) continue;
        const std::vector<From> reads = node.from().reads();
        for (auto read = reads.rbegin(); read != reads.rend(); ++read)
          if (const Stream producer = read->stream()) pending.push_back({producer, false});
      }
    }
  }
  return order;
}

} // namespace detail

/// The streams, each after those that it reads and otherwise in the plan's order. The plan itself is left as it is.
inline std::vector<Stream> producers_first(Plan plan) {
  std::vector<Stream> order = detail::by_dependency(plan);
  std::erase_if(order, [](Stream node) { return !is_stream(node.kind()); });
  return order;
}

/// Puts the plan itself in that order.
inline void sort_by_dependency(Plan plan) { plan.root().set_operands(detail::by_dependency(plan)); }

/// A stable sort, shortest interval first. What has no interval counts as 0.
inline void sort_by_interval(Plan plan) {
  std::map<Fraction, std::vector<Node>> by_interval;
  for (const Node node : plan.root().operands())
    by_interval[node.find<Fraction>(Key::interval).value_or(0)].push_back(node);
  std::vector<Node> order;
  for (const auto& [interval, nodes] : by_interval) order.insert(order.end(), nodes.begin(), nodes.end());
  plan.root().set_operands(order);
}

} // namespace rql
