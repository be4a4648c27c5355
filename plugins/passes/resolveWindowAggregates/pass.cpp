// Moves the argument of each window aggregate into its query's window groups, so that aggregates over the same values
// share one scan of history. Checks that need types are left to inferFieldShapes.
#include <algorithm>
#include <unordered_map>

#include <rql/convert.hpp>
#include <rql/pass.hpp>

#include "nesting.hpp"

namespace {

using namespace rql;

bool is_text(Expr constant) { return constant.get<Type>(Key::type) == Type::string; }

/// The streams that an aggregate reads, each once. Whatever lies in the input record counts as the FROM stream.
std::vector<std::string_view> streams_read(Expr aggregate, Stream query) {
  std::vector<std::string_view> names;
  for (const Expr node : aggregate.walk<Expr>()) {
    if (!node.is(Kind::stream_slot) && !node.is(Kind::input_slot) && !node.is(Kind::record_index)) continue;
    std::string_view name = node.find<std::string_view>(Key::stream).value_or(query.name());
    if (name == query.name() || node.has(Key::offset)) name = query.from().input().name();
    if (names.empty() || (names.size() == 1 && names.front() != name)) names.push_back(name);
  }
  return names;
}

bool is_valid(Expr aggregate, Stream query) {
  const auto refuse = [&](const std::string& what) {
    error(aggregate, "Stream '{}' {}", query.name(), what);
    return false;
  };
  const auto name = aggregate.get<Aggregate>(Key::aggregate);
  if (aggregate.get<std::int64_t>(Key::rows) <= 0)
    return refuse(format("gives {} a window that must be greater than zero", name));
  if (aggregate.walk(Kind::aggregate).size() > 1 || !aggregate.walk(Kind::window_result).empty()) {
    refuse_nested_keywords(aggregate);
    return false;
  }
  if (std::ranges::any_of(aggregate.walk<Expr>(Kind::constant), is_text))
    return refuse(format("has a string literal in {}, but window aggregates are arithmetic", name));

  const std::vector<std::string_view> streams = streams_read(aggregate, query);
  if (streams.empty()) return refuse(format("has a window aggregate, {}, that reads no field", name));
  if (streams.size() > 1)
    return refuse(format("reads '{}' and '{}' in {}, but a window reads the history of ONE stream", streams[0],
                         streams[1], name));
  if (streams[0] != query.from().input().name())
    return refuse(format("refers to '{}', which is not in its FROM clause", streams[0]));
  return true;
}

/// Two decimals that are one FLOAT may yet be read as different DOUBLEs, once the types are known.
struct SameGroup {
  bool operator()(Node a, Node b) const {
    const auto as_double = [](Node constant) {
      const auto spelling = constant.find<std::string_view>(Key::spelling);
      return spelling ? convert<double>(*spelling) : constant.find<double>(Key::value);
    };
    return SameTree()(a, b) &&
           std::ranges::equal(a.walk(Kind::constant), b.walk(Kind::constant), {}, as_double, as_double);
  }
};

void group_aggregates(Stream query) {
  // Each slot has a group of its own.
  query.spell_out();
  std::unordered_map<Node, std::size_t, SameTree, SameGroup> numbers;
  for (const WindowGroup group : query.window_groups()) numbers.emplace(group, group.position());
  for (const Field field : query.fields()) {
    // The listing numbers a field's groups from right to left. This order also meets an outer aggregate first.
    std::vector<Expr> aggregates = field.walk<Expr>(Kind::aggregate);
    std::ranges::reverse(aggregates);
    for (const Expr aggregate : aggregates) {
      if (!is_valid(aggregate, query)) break;
      const Node group = Node::create(Kind::window_group, {aggregate.operand(0)}, aggregate);
      group.set(Key::rows, aggregate.get<std::int64_t>(Key::rows));
      for (const Expr slot : group.walk<Expr>(Kind::stream_slot))
        slot.replace_with(Expr::input_slot(slot.find<std::int64_t>(Key::offset).value_or(0) + slot.slot()));

      const auto [numbered, is_new] = numbers.emplace(group, query.window_group_list().operand_count());
      if (is_new) query.window_group_list().append(group);
      aggregate.replace_with(Node::create(Kind::window_result)
                                 .set(Key::aggregate, aggregate.get<Aggregate>(Key::aggregate))
                                 .set(Key::group, numbered->second));
    }
  }
}

void resolve_aggregates(Plan plan) {
  if (!settle_nested_aggregates(plan)) return;
  std::vector<Stream> queries;
  for (const Expr aggregate : plan.expressions(Kind::aggregate))
    if (queries.empty() || queries.back() != Stream::holding(aggregate)) queries.push_back(Stream::holding(aggregate));
  for (const Stream query : queries) {
    for (const Node aggregate : query.rule_list().walk(Kind::aggregate))
      error(aggregate, "Stream '{}' uses a window aggregate in a RULE condition", query.name())
          .help("compute it in a SELECT, and attach the rule to that stream");
    group_aggregates(query);
  }
}

} // namespace

RQL_PASS(.name = "resolveWindowAggregates", .summary = "Gathers window aggregates into shared groups.",
         .needs = {property::intervals, property::references_named}, .establishes = {property::windows_grouped},
         .run = resolve_aggregates, .level = 3, .takes_like_fields = true)
