#include "core/plan/like_fields.hpp"

#include <algorithm>
#include <utility>

#include "core/base/diagnostic.hpp"
#include "core/plan/streams.hpp"

namespace rql::plan {
namespace {

/// Moves an advancing node on by so many slots. A reference has its slot in its index.
void move_on(Plan& plan, NodeId node, std::int64_t distance) {
  const bool is_indexed = !plan.operands(node).empty();
  const NodeId holder = is_indexed ? plan.operands(node).front() : node;
  const Key key = is_indexed ? Key::value : Key::slot;
  plan.set(holder, key, plan.integer(holder, key) + distance);
}

/// Turns a node of like fields into the first of them, and copies that for each of the others. All are added to
/// `fields`. The copies are in no stream yet.
void add_each(Plan& plan, NodeId first, std::vector<NodeId>& fields) {
  const std::vector<std::string_view> names = like_names(plan, first);
  std::vector<NodeId> nodes;
  plan.postorder(first, nodes);
  plan.require_room(names.size() * nodes.size());

  std::vector<std::size_t> advancing;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (!advances(plan, nodes[at])) continue;
    advancing.push_back(at);
    plan.set(nodes[at], Key::count, {});
  }
  plan.set(first, Key::count, {});
  plan.set(first, Key::slot_names, {});
  plan.set(first, Key::name, names.front());
  fields.push_back(first);

  for (std::int64_t distance = 1; distance < std::ssize(names); ++distance) {
    const NodeId copy = fields.emplace_back(plan.clone(first));
    plan.set(copy, Key::name, names[distance]);
    nodes.clear();
    plan.postorder(copy, nodes);
    for (const std::size_t at : advancing) move_on(plan, nodes[at], distance);
  }
}

} // namespace

std::vector<std::string_view> like_names(const Plan& plan, NodeId field) {
  // Splitting the names is most of what it costs to compile a wide stream. They are too short for memchr to pay, and so
  // many that the vector should not have to grow.
  const std::string_view lines = plan.text(field, Key::slot_names);
  std::vector<std::string_view> names;
  names.reserve(std::min<std::size_t>(plan.integer(field, Key::count), lines.size()));
  for (auto start = lines.begin();; ++start) {
    const auto end = std::find(start, lines.end(), '\n');
    names.emplace_back(std::exchange(start, end), end);
    if (end == lines.end()) return names;
  }
}

bool spell_out(Plan& plan, NodeId stream) {
  const auto stands_for_many = [&](NodeId field) { return is_like_fields(plan, field); };
  if (!is_computed(plan, stream) || std::ranges::none_of(fields(plan, stream), stands_for_many)) return false;
  try {
    std::vector<NodeId> spelt;
    for (const NodeId field : fields(plan, stream))
      is_like_fields(plan, field) ? add_each(plan, field, spelt) : spelt.push_back(field);
    plan.set_operands(ComputedView(plan, stream).field_list, spelt);
  } catch (const Error& too_large) {
    const Diagnostic& refusal = too_large.diagnostics().front();
    throw Error(too_large.fault(), refusal.message, plan.source().place(plan.location(stream)), refusal.help);
  }
  return true;
}

bool spell_out(Plan& plan) {
  bool found = false;
  if (plan.may_have(Key::slot_names))
    for (const NodeId top : plan.operands(plan.root())) found |= spell_out(plan, top);
  return found;
}

} // namespace rql::plan
