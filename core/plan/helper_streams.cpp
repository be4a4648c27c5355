#include "core/plan/helper_streams.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/plan/streams.hpp"

namespace rql::plan {
namespace {

constexpr std::string_view helper_prefix = "STREAM_HELPER_";

/// Whether the name of some stream that a FROM expression reads passes the test.
bool reads_any(const Plan& plan, NodeId from, auto test) {
  bool found = false;
  plan.for_each(from,
                [&](NodeId node) { found |= plan.kind(node) == Kind::read && test(plan.text(node, Key::stream)); });
  return found;
}

} // namespace

std::string helper_name(std::int64_t number) { return fmt::format("{}{}", helper_prefix, number); }

bool joins_helpers(const Plan& plan, NodeId from) {
  const auto is_no_helper = [&](std::string_view read) {
    const NodeId stream = read.starts_with(helper_prefix) ? plan.find(read) : NodeId::none;
    return stream == NodeId::none || plan.kind(stream) != Kind::substrate;
  };
  return plan.kind(from) == Kind::join && !reads_any(plan, plan.operands(from).back(), is_no_helper);
}

NodeId without_unread_helpers(Plan& plan, NodeId from, std::span<const NodeId> expressions) {
  std::set<std::string, std::less<>> named;
  bool counts_slots = false;
  for (const NodeId expression : expressions)
    plan.for_each(expression, [&](NodeId node) {
      if (plan.kind(node) == Kind::reference) named.emplace(name(plan, node));
      if (plan.kind(node) == Kind::stream_slot) named.emplace(plan.text(node, Key::stream));
      counts_slots |= plan.kind(node) == Kind::input_slot;
    });
  if (counts_slots) return plan.clone(from);

  const NodeId every = plan.kind(from) == Kind::every ? std::exchange(from, plan.operands(from).front()) : NodeId::none;
  std::vector<NodeId> needed;
  for (; joins_helpers(plan, from); from = plan.operands(from).front())
    if (const NodeId more = plan.operands(from).back();
        reads_any(plan, more, [&](std::string_view read) { return named.contains(read); }))
      needed.push_back(more);
  NodeId copy = plan.clone(from);
  for (const NodeId more : needed | std::views::reverse)
    copy = plan.create(Kind::join, plan.location(from), {copy, plan.clone(more)});
  if (every == NodeId::none) return copy;
  const NodeId blocks = plan.clone(every);
  plan.replace(plan.operands(blocks).front(), copy);
  return blocks;
}

} // namespace rql::plan
