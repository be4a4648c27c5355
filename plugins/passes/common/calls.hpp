// What the passes that act on the facts of functions share: finding calls, and putting bundled ones in their place.
#pragma once

#include <map>

#include <rql/column_pass.hpp>

/// A column whose operation is a call of a function on one view, with what that function states.
struct StatedCall {
  rql::Column column;
  rql::Expr call;
  rql::View argument;
  rql::Facts facts;

  std::int64_t integer(rql::Key key) const { return call.find<std::int64_t>(key).value_or(0); }
};

/// Those of one kind, in the order of the plan.
inline std::vector<StatedCall> stated_calls(rql::Plan plan, rql::Kind kind) {
  using namespace rql;
  std::vector<StatedCall> calls;
  for (const Expr call : plan.expressions(kind)) {
    if (!call.has(Key::name) || !call.parent().is(Kind::column) || call.has_unknown(Role::semantic)) continue;
    const Column column = call.parent().as<Column>();
    if (const View argument = View::from(call.operand(0)); argument && argument.width() == column.width())
      calls.push_back({column, call, argument, call.facts()});
  }
  return calls;
}

/// Whether the deployment has a bundled function. If not, a remark says that this is why nothing is done.
inline bool can_call(rql::Plan plan, std::string_view function, rql::Node at) {
  if (plan.callee(function).found) return true;
  rql::remark(at, "it is left as it is, because the deployment lacks the function '{}'", function);
  return false;
}

/// A floating call with the timing and the place of another, but with this function and these operands.
inline rql::Expr call_like(rql::Expr model, std::string_view function, const std::vector<rql::Node>& operands) {
  using namespace rql;
  const Node call = Node::create(model.kind(), operands, model);
  call.set(Key::name, function).set(Key::interval, model.get<Fraction>(Key::interval));
  for (const Key key : {Key::origin, Key::rows, Key::step, Key::phase})
    if (const auto value = model.find<std::int64_t>(key)) call.set(key, *value);
  return call.as<Expr>();
}

/// Erases a column, and has its readers read another from that slot on. A profile still names the lines that it served.
inline void absorb(rql::Column heir, rql::Column column, std::int64_t slot) {
  using namespace rql;
  if (!heir.has(Key::shared_with)) heir.set(Key::shared_with, Node::create(Kind::list));
  const Node uses = heir.get<Node>(Key::shared_with);
  uses.append(Node::create(Kind::read, {}, column).set(Key::stream, column.stream()));
  if (const auto earlier = column.find<Node>(Key::shared_with))
    for (const Node use : earlier->operands()) uses.append(use);
  column.replace_by(heir, 0, slot);
}

/// The aggregates that `belongs` accepts, in groups of two or more that cover the same windows of the same values.
inline std::vector<std::vector<StatedCall>> groups_over_same_windows(rql::Plan plan, auto belongs) {
  using namespace rql;
  std::map<std::pair<std::string_view, std::vector<std::int64_t>>, std::size_t> places;
  std::vector<std::vector<StatedCall>> groups;
  for (StatedCall& each : stated_calls(plan, Kind::aggregate_call)) {
    if (!belongs(each.facts)) continue;
    std::vector<std::int64_t> numbers{each.argument.shift(), each.argument.slot(), each.argument.width()};
    for (const Key key : {Key::origin, Key::rows, Key::step, Key::phase}) numbers.push_back(each.integer(key));
    const auto [place, is_new] =
        places.try_emplace({each.argument.get<std::string_view>(Key::column), numbers}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(std::move(each));
  }
  std::erase_if(groups, [](const std::vector<StatedCall>& group) { return group.size() < 2; });
  return groups;
}

/// Replaces the aggregates of a group with one call of a function that gives all their results.
inline void compute_together(const std::vector<StatedCall>& group, std::string_view function,
                             std::vector<rql::Node> settings) {
  const std::int64_t slots = group[0].column.width();
  settings.insert(settings.begin(), group[0].argument);
  const rql::Expr call = call_like(group[0].call, function, settings);
  call.set(rql::Key::count, group.size());
  const rql::Column all = group[0].column.add_beside(call);
  for (std::int64_t k = 0; k < std::ssize(group); ++k) absorb(all, group[k].column, k * slots);
}
