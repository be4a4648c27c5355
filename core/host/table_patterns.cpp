// The slots of the table that concern patterns.
#include "core/host/abi_text.hpp"
#include "core/host/constants.hpp"
#include "core/host/table.hpp"

using namespace rql;

namespace {

/// Some kinds of node are written as calls, in a query or in the listing of columns, so a pattern may write them so
/// too.
void read_as(Kind kind, std::string_view name, std::size_t arity, host::Pattern& pattern) {
  plan::Plan& tree = pattern.tree;
  tree.for_each(pattern.top, [&](plan::NodeId node) {
    if (tree.kind(node) != Kind::call || tree.text(node, Key::name) != name || tree.operands(node).size() != arity)
      return;
    tree.set_kind(node, kind);
    tree.set(node, Key::name, {});
  });
}

} // namespace

host::PatternScope RqlPlan::pattern_scope() {
  return {plan_,
          layouts_,
          environment_.functions,
          environment_.extensions.pending_macros,
          environment_.column_calls != nullptr,
          [this](Key key) { return is_unknown(key); }};
}

const host::Pattern& RqlPlan::pattern_of(RqlText text, host::PatternUse use) {
  auto& known = patterns_[static_cast<std::size_t>(use)];
  if (const auto found = known.find(host::from_abi(text)); found != known.end()) return found->second;
  // A pass may write a new text for each node. No text that was handed out lies in a pattern.
  if (constexpr std::size_t most_kept = 64; known.size() == most_kept) known.clear();
  host::Pattern pattern = environment_.extensions.parse_pattern(host::from_abi(text));
  if (environment_.column_calls != nullptr && environment_.functions.find("finite") == nullptr)
    read_as(Kind::finite, "finite", 1, pattern);
  if (environment_.functions.find("axis") == nullptr) read_as(Kind::axis_position, "axis", 0, pattern);
  host::check_pattern(pattern, use, pattern_scope());
  if (use == host::PatternUse::match && environment_.on_pattern) environment_.on_pattern(host::from_abi(text));
  return known.emplace(host::from_abi(text), std::move(pattern)).first->second;
}

void RqlPlan::candidates(RqlText pattern, const RqlNode** nodes, size_t* count) {
  walked_.clear();
  for (const NodeId node : host::candidates_for(pattern_of(pattern, host::PatternUse::match), pattern_scope()))
    walked_.push_back(handle(node));
  *nodes = walked_.data();
  *count = walked_.size();
}

void RqlPlan::match(RqlNode node, RqlText pattern, const RqlBinding** found, size_t* count, uint32_t* matched) {
  const host::Pattern& parsed = pattern_of(pattern, host::PatternUse::match);
  const auto id = static_cast<NodeId>(node);
  const bool is_erased = node >> 48 == serial_ && (!plan_.contains(id) || handle(id) != node);
  const auto names = is_erased ? std::nullopt : host::match_pattern(parsed, pattern_scope(), resolve(node));
  bindings_.clear();
  for (const auto& [name, value] : names ? std::span(*names) : std::span<const host::Binding>()) {
    RqlBinding& made = bindings_.emplace_back(RqlBinding{keep(std::string(name)), {RQL_VALUE_NODE, {}}});
    const auto* const width = std::get_if<std::int64_t>(&value);
    made.value.as.node = width != nullptr
                             ? handle_of_new(host::make_constant(plan_, static_cast<std::int32_t>(*width), {}))
                             : handle(std::get<NodeId>(value));
  }
  *found = bindings_.data();
  *count = bindings_.size();
  *matched = names.has_value();
}

void RqlPlan::rewrite(RqlNode old, RqlText pattern, const RqlBinding* names, size_t count, RqlNode* placed) {
  std::vector<host::Binding> given;
  for (const RqlBinding& each : std::span(names, count))
    given.push_back({host::from_abi(each.name), decoded(each.value)});
  *placed = handle(host::put_pattern(pattern_of(pattern, host::PatternUse::replacement), pattern_scope(), resolve(old),
                                     given, std::bind_front(&RqlPlan::replaced, this)));
  environment_.extensions.has_raw_nodes = true;
}
