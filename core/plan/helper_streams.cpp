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

bool has_helpers(const Plan& plan, NodeId query) {
  const Attribute* const written = plan.attribute(query, Key::written_from);
  return reads_any(plan, written != nullptr ? written->node : from(plan, query),
                   [](std::string_view read) { return read.starts_with(helper_prefix); });
}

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

NodeId input_for_rule(Plan& plan, NodeId query, std::string_view name, std::span<const NodeId> expressions) {
  const NodeId fields = plan.clone(ComputedView(plan, query).field_list);
  std::vector<NodeId> items;
  for (const NodeId field : plan.operands(fields)) items.push_back(expression_in(plan, field));
  const NodeId copy = plan.create(Kind::substrate, plan.location(query),
                                  {fields, without_unread_helpers(plan, from(plan, query), items),
                                   plan.create(Kind::list, {}), plan.create(Kind::list, {})});
  plan.set(copy, Key::name, name);
  plan.set(copy, Key::profile, std::int64_t{RQL_PROFILE_MEMORY});
  // A query's own name stands for its input.
  plan.for_each(fields, [&](NodeId node) {
    const Key key = plan.kind(node) == Kind::star ? Key::stream : Key::name;
    const bool names_stream =
        plan.kind(node) == Kind::star || (plan.kind(node) == Kind::reference && !plan.operands(node).empty());
    if (names_stream && plan.text(node, key) == plan::name(plan, query)) plan.set(node, key, name);
  });
  plan.append(plan.root(), copy);

  const NodeId holder = plan.create(Kind::list, {}, {without_unread_helpers(plan, from(plan, query), expressions)});
  if (const NodeId top = plan.operands(holder)[0]; plan.kind(top) == Kind::every)
    plan.replace(top, plan.operands(top)[0]);
  NodeId base = plan.operands(holder)[0];
  while (joins_helpers(plan, base)) base = plan.operands(base).front();
  const NodeId read = plan.create(Kind::read, plan.location(base));
  plan.set(read, Key::stream, name);
  plan.replace(base, read);
  const NodeId input = plan.clone(plan.operands(holder)[0]);
  plan.erase(holder);
  return input;
}

} // namespace rql::plan
