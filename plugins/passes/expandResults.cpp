// Gives an item a field for each result of the function that it calls:
//
//     kalman(z) AS k      becomes      kalman(z)[0] AS k_position, kalman(z)[1] AS k_velocity
//
// The calls differ only in their `result`, so among columns they are one. Several such calls in one item are taken in
// step, as the slots of several [_] are.
#include <algorithm>
#include <unordered_set>

#include <rql/pass.hpp>

namespace {

using namespace rql;

bool has_several_results(Plan plan, Expr node) {
  const Kind kind = node.kind();
  const bool is_call = (kind >= Kind::call && kind <= Kind::aggregate_call) || kind == Kind::across_call;
  return is_call && node.has(Key::name) && !node.has(Key::result) && !plan.results(node.name()).empty();
}

/// The names of the results that an item has; none after an error.
std::vector<std::string_view> results_of(Plan plan, Field item) {
  std::vector<std::string_view> names;
  bool is_sound = true;
  fold<int>(item.expression(), [&](Expr node, std::span<const int> calls_within) {
    const bool holds_one = std::ranges::count(calls_within, 1) != 0;
    if (!has_several_results(plan, node)) return holds_one ? 1 : 0;
    if (names.empty()) names = plan.results(node.name());
    if (is_sound && (holds_one || names != plan.results(node.name()))) {
      error(node, "Stream '{}' has an item in which it is unclear which result of '{}' goes with which of another call",
            Stream::holding(item).name(), node.name())
          .help("give the other call an item of its own, as in f(x) AS k, and use k_{} here", names.front());
      is_sound = false;
    }
    return 1;
  });
  if (!is_sound) names.clear();
  return names;
}

/// `AS k` gives k_position, and `AS k_*` gives k_position_*.
std::string name_of_result(Field item, std::string_view result) {
  std::string_view name = item.find<std::string_view>(Key::name).value_or("");
  if (!name.ends_with('*')) return name.empty() ? std::string(result) : format("{}_{}", name, result);
  name.remove_suffix(1);
  return format("{}{}_*", name, result);
}

void expand_results_of(Plan plan, Stream query) {
  std::vector<Field> fields;
  for (const Field item : query.fields()) {
    const std::vector<std::string_view> results = results_of(plan, item);
    if (results.empty()) fields.push_back(item);
    plan.reserve(item, results.size() * item.walk().size());
    for (std::size_t result = 0; result < results.size(); ++result) {
      const Field copy = fields.emplace_back(item.clone());
      copy.set(Key::name, name_of_result(item, results[result]));
      for (const Expr node : copy.expression().walk<Expr>())
        if (has_several_results(plan, node)) node.set(Key::result, result);
    }
  }
  query.field_list().set_operands(fields);
}

void expand_results(Plan plan) {
  std::vector<Stream> queries;
  for (const Kind kind : {Kind::call, Kind::recurrence_call, Kind::aggregate_call, Kind::across_call})
    for (const Expr call : plan.expressions(kind)) {
      if (!has_several_results(plan, call)) continue;
      const Stream stream = Stream::holding(call);
      Node part = call;
      while (part.parent() != stream) part = part.parent();
      if (stream.is(Kind::query) && part == stream.field_list()) {
        queries.push_back(stream);
        continue;
      }
      error(call, "'{}' gives several results, but only one value can stand here", call.name())
          .help("write {}(...) AS k in a SELECT list, and use k_{}", call.name(), plan.results(call.name()).front());
    }
  std::unordered_set<Stream> done;
  for (const Stream query : queries)
    if (done.insert(query).second) expand_results_of(plan, query);
}

} // namespace

RQL_PASS(.name = "expandResults", .summary = "Gives an item a field for each result of its function.",
         .needs = {property::calls_checked, property::generators_expanded}, .run = expand_results, .level = 3)
