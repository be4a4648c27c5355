// A pass that damages the plan of ../verifier_test.cpp in the one way that its option names.
#include <algorithm>
#include <cstdlib>
#include <map>

#include <rql/pass.hpp>

namespace {

using namespace rql;

Stream named(std::string_view name) { return Plan().find(name); }
Field field(std::string_view stream, std::size_t position = 0) { return named(stream).fields()[position]; }
Node first(std::string_view stream, Kind kind) { return named(stream).walk(kind).front(); }
void compute(Node expression) { field("scaled").expression().replace_with(expression); }
Expr text() { return Expr::constant("text"); }

void reverse(Node list) {
  std::vector<Node> items = list.operands();
  std::ranges::reverse(items);
  list.set_operands(items);
}

const std::map<std::string_view, void (*)()> acts = {
    // Public names.
    {"rename field", [] { field("scaled", 1).set(Key::name, "renamed"); }},
    {"reorder fields", [] { reverse(named("scaled").field_list()); }},
    {"remove field", [] { field("scaled", 1).erase(); }},
    {"add field", [] { named("scaled").field_list().append(field("scaled").clone().set(Key::name, "more")); }},
    {"remove query", [] { named("late").erase(); }},
    {"rename query", [] { named("late").set(Key::name, "later"); }},
    {"demote query",
     [] {
       const Stream late = named("late");
       late.replace_with(Node::create(Kind::substrate, late.operands()).set(Key::name, "late"))
           .set(Key::profile, Profile::memory);
     }},
    {"replace query by its copy", [] { named("late").replace_with(named("late").clone()); }},
    {"rename field of substrate", [] { field("STREAM_TIMEMOVE_2_a").set(Key::name, "private"); }},

    // The graph.
    {"read nothing", [] { first("scaled", Kind::read).set(Key::stream, "ghost"); }},
    {"remove source", [] { named("b").erase(); }},
    {"remove substrate", [] { named("STREAM_TIMEMOVE_2_a").erase(); }},
    {"refer to nothing", [] { first("scaled", Kind::stream_slot).set(Key::stream, "ghost"); }},
    {"close cycle", [] { first("scaled", Kind::read).set(Key::stream, "smooth"); }},
    {"unsort", [] { reverse(Plan().root()); }},
    {"add twin", [] { Plan().root().append(named("STREAM_TIMEMOVE_2_a").clone()); }},
    {"add unlike twin",
     [] { Plan().root().append(named("STREAM_TIMEMOVE_2_a").clone()).from().set(Key::distance, 1); }},

    // Structure.
    {"expression at top", [] { Plan().root().append(text()); }},
    {"unknown directive", [] { Plan().root().walk(Kind::directive)[0].set(Key::name, ":WHAT"); }},
    {"name with slash", [] { named("b").set(Key::name, "../b"); }},
    {"drop list", [] { named("scaled").rule_list().erase(); }},
    {"list is expression", [] { named("late").rule_list().replace_with(text()); }},
    {"field is expression", [] { field("scaled").replace_with(text()); }},
    {"no fields", [] { named("b").field_list().set_operands({}); }},
    {"drop expression", [] { field("scaled").expression().erase(); }},
    {"drop operand", [] { field("scaled").expression().operand(1).erase(); }},
    {"from in field", [] { compute(From::read("a")); }},
    {"expression in from", [] { named("scaled").from().replace_with(text()); }},
    {"bad written from", [] { named("scaled").set(Key::written_from, Node::create(Kind::shift)); }},
    {"nested from", [] { named("late").from().operand(0).replace_with(From::shift(From::read("a"), 1)); }},
    {"indexed read", [] { first("scaled", Kind::read).append(Expr::constant(0)); }},
    {"drop attribute", [] { first("late", Kind::shift).unset(Key::distance); }},
    {"mistype attribute", [] { first("late", Kind::shift).set(Key::distance, "far"); }},
    {"negative distance", [] { first("late", Kind::shift).set(Key::distance, -1); }},
    {"zero interval", [] { named("a").set(Key::interval, Fraction(0)); }},
    {"empty slide", [] { first("recent", Kind::slide).set(Key::length, 0); }},
    {"bad constant", [] { compute(Expr::constant(300).set(Key::type, Type::byte)); }},
    {"computed array", [] { field("scaled").set(Key::count, 2); }},
    {"untyped source", [] { field("a").unset(Key::type); }},
    {"source with expression", [] { field("a").append(text()); }},
    {"string without length", [] { field("a").set_shape({Type::string, 0}); }},
    {"huge record", [] { field("a").set(Key::count, 1 << 30); }},
    {"source with origin", [] { named("a").set(Key::origin, 1); }},
    {"output slot in field", [] { compute(Node::create(Kind::output_slot).set(Key::slot, 0)); }},
    {"input slot in rule", [] { first("scaled", Kind::output_slot).replace_with(Expr::input_slot(0)); }},
    {"window result in rule",
     [] { first("scaled", Kind::output_slot).replace_with(first("smooth", Kind::window_result)); }},
    {"missing group", [] { first("smooth", Kind::window_result).set(Key::group, 1); }},
    {"group without rows", [] { first("smooth", Kind::window_group).set(Key::rows, 0); }},
    {"group over operator", [] { named("smooth").from().replace_with(From::shift(From::read("scaled"), 0)); }},
    {"bad action", [] { first("scaled", Kind::dump).replace_with(text()); }},
    {"empty dump", [] { first("scaled", Kind::dump).set(Key::stop, -5); }},
    {"star among fields", [] { compute(Node::create(Kind::star)); }},
    {"stray each", [] { compute(Node::create(Kind::each)); }},

    // Established properties.
    {"unknown function", [] { compute(Expr::call("nothing", {text()})); }},
    {"wrong arity", [] { compute(Expr::call("Abs", {text(), text()})); }},
    {"unwanted width", [] { compute(Expr::call("Abs", {Expr::constant(1)}).set(Key::length, 3)); }},
    {"bare reducer", [] { compute(Node::create(Kind::bare_reducer).set(Key::aggregate, Aggregate::min)); }},
    {"ordinal", [] { compute(Node::create(Kind::ordinal)); }},
    {"generator", [] { named("late").set(Key::instances, 2); }},
    {"reference", [] { compute(Node::create(Kind::reference).set(Key::name, "x")); }},
    {"unrecorded from", [] { named("scaled").unset(Key::written_from), compute(first("scaled", Kind::reference)); }},
    {"aggregate",
     [] { compute(Node::create(Kind::aggregate, {text()}).set(Key::aggregate, Aggregate::min).set(Key::rows, 2)); }},
    {"stream slot", [] { compute(Node::create(Kind::stream_slot).set(Key::stream, "a").set(Key::slot, 0)); }},
    {"unnamed field", [] { field("STREAM_TIMEMOVE_2_a").unset(Key::name); }},
    {"drop type", [] { field("scaled").unset(Key::type); }},
    {"drop tail", [] { named("late").unset(Key::tail); }},
    {"slot past input", [] { compute(Expr::input_slot(2)); }},
    {"slot past output", [] { first("scaled", Kind::output_slot).set(Key::slot, 2); }},
    {"narrow producer", [] { field("a", 1).erase(); }},
    {"change type", [] { compute(Expr::constant(1.5)); }},
    {"retype producer", [] { field("a").set_shape({Type::float64}); }},
    {"untypable field", [] { compute(Expr::unary(Kind::negate, text())); }},
    {"untypable condition", [] { first("scaled", Kind::greater).replace_with(Expr::unary(Kind::negate, text())); }},
    {"change interval", [] { named("late").set(Key::interval, Fraction(7)); }},
    {"retime producer", [] { named("b").set(Key::interval, Fraction(7)); }},
    {"early origin", [] { named("smooth").set(Key::origin, 1); }},
    {"longer shift", [] { first("late", Kind::shift).set(Key::distance, 9); }},
    {"widen interleaved", [] { named("b").field_list().append(field("b").clone().set(Key::name, "more")); }},
    {"fast decimation",
     [] {
       first("slow", Kind::decimate).set(Key::interval, Fraction(1, 99)).parent().set(Key::interval, Fraction(1, 99));
     }},

    // The table.
    {"stale handle",
     [] {
       const Expr old = field("scaled").expression();
       compute(Expr::constant(1));
       Expr::constant(2);
       old.kind();
     }},
    {"invented handle", [] { Node(0x1234'5678'9ABC).kind(); }},
    {"handle of last run",
     [] {
       static const Node kept = Plan().root();
       kept.kind();
     }},
    {"empty handle", [] { named("ghost").name(); }},
    {"abort", std::abort},
    {"throw", [] { throw std::runtime_error("out of ideas"); }},
};

void sabotage(Plan plan) { acts.at(plan.option<std::string_view>("act"))(); }

} // namespace

RQL_PASS(.name = "saboteur", .options = {option<std::string_view>("act", "what to do")}, .run = sabotage)
