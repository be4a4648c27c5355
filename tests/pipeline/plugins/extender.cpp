// A pass that uses one way of extending a plan, chosen by an option, wherever a manifest puts it.
#include <rql/pass.hpp>
#include <rql/substrates.hpp>

#include "rewriting.hpp"

namespace {

using namespace rql;

/// Adds to the first field of `q` what that field was one record ago.
void add_previous(Plan plan) {
  const Stream query = plan.find("q");
  const Expr first = query.fields().front().expression();
  const Stream helper = plan.add_helper(first, query.from(), {first});
  query.join_with(From::shift(From::read(helper.name()), 1));
  first.replace_with(Expr::parse("{} + {}[0]", first, helper.name()));
}

/// Has `q` read its input through a substrate that is made by hand.
void add_substrate(Plan plan) {
  const Stream query = plan.find("q");
  const Field star = Node::create(Kind::field, {Node::create(Kind::star)}).as<Field>();
  SubstrateMaker(plan).add("own", query.from(), {star});
  query.from().replace_with(From::read("own"));
}

/// Gives each node of these kinds a semantic attribute of its own value.
void mark(Plan plan, std::initializer_list<Kind> kinds) {
  int number = 0;
  for (const Kind kind : kinds)
    for (const Node node : plan.root().walk(kind)) node.set(plan.key("site.mark", Role::semantic), ++number);
}

/// Says what the host defines of the FROM of `q`.
void describe(Plan plan) {
  const From from = plan.find("q").from();
  std::string text = format("every {}", from.interval().value());
  for (std::size_t side = 0; side < from.reads().size(); ++side) {
    const Reach reach = from.reach(side);
    text += format("; {}/{} {}..{} needs {}", reach.p, reach.q, reach.oldest, reach.newest, reach.needed);
  }
  for (std::int64_t slot = 0; slot < from.width(); ++slot) {
    text += ";";
    for (const Field field : from.fields_behind(slot)) text += format(" {}", field.name());
  }
  note(from, "{}.", text);
}

/// Notes the definitions that there are, and adds DEFINE Sqrt(v) = Sqrt(v) * 100.
void add_definition(Plan plan) {
  for (const Node each : plan.root().walk(Kind::definition))
    note(each, "it has {}", each.get<std::string_view>(Key::name));
  const Node v = Node::create(Kind::parameter).set(Key::name, "v");
  const Node body = Expr::parse("Sqrt({}) * 100", v);
  plan.root().append(Node::create(Kind::definition, {Node::create(Kind::list, {v}), body}).set(Key::name, "Sqrt"));
}

void run(Plan plan) {
  const auto act = plan.option<std::string_view>("act");
  rewrite_as_told(plan, act);
  if (act == "helper") add_previous(plan);
  if (act == "substrate") add_substrate(plan);
  if (act == "mark") mark(plan, {Kind::reference, Kind::aggregate, Kind::star, Kind::shift});
  if (act == "define") add_definition(plan);
  if (act == "describe") describe(plan);
  if (act == "numbers") {
    const Expr x = plan.find("q").fields().front().expression();
    x.replace_with(Expr::parse("{} / {} + {} / {} + {}^2", x, 2.0, x, Fraction(1, 3), -10));
  }
  if (act == "nonsense") Expr::parse("1 +");
  if (act == "no tails")
    for (const Stream stream : plan.streams()) stream.set(Key::tail, 0);
}

} // namespace

RQL_PASS(.name = "extender", .options = {option<std::string_view>("act", "what to do")}, .run = run, .level = 3)
