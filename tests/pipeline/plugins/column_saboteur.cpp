// A column pass that damages the plan of ../columns_test.cpp in the one way that its option names.
#include <map>

#include <rql/column_pass.hpp>

#include "rewriting.hpp"

namespace {

using namespace rql;

Expr first(Kind kind) { return Plan().expressions(kind).at(0); }
/// The column of `x * 3`, its view of the source, and the sink of its stream.
Column product() { return Column::of(first(Kind::multiply)); }
Expr factor() { return first(Kind::multiply).left(); }
Node sink() { return Column::of(product().readers().at(0)); }
Expr made(Kind kind, const std::vector<Node>& operands = {}) { return Node::create(kind, operands).as<Expr>(); }
Expr sample_of(Expr operand) {
  return made(Kind::sample, {operand}).set(Key::step, 1).set(Key::divisor, 1).set(Key::phase, 0).as<Expr>();
}

const std::map<std::string_view, void (*)()> acts = {
    {"nothing", [] {}},
    {"warn", [] { warning(first(Kind::multiply), "this looks slow"); }},
    {"reverse",
     [] {
       const std::vector<Node> tops = Plan().root().operands();
       std::vector<Node> reversed{tops[0]};
       reversed.insert(reversed.end(), tops.rbegin(), tops.rend() - 1);
       Plan().root().set_operands(reversed);
     }},

    // The root and its columns.
    {"erase run", [] { run_of(Plan()).erase(); }},
    {"second run", [] { Plan().root().append(run_of(Plan()).clone()); }},
    {"text for batch size", [] { run_of(Plan()).set(Key::batch_bytes, "large"); }},
    {"two operations", [] { product().append(Expr::constant(1)); }},
    {"twin", [] { Plan().root().append(product().clone()); }},
    {"no interval", [] { product().unset(Key::interval); }},
    {"other type", [] { product().set(Key::type, Type::float32); }},
    {"no slots", [] { product().add_beside(factor().clone()).set(Key::count, 0); }},
    {"other width", [] { product().operation().replace_with(made(Kind::stack, {factor(), factor()})); }},
    {"cycle", [] { factor().replace_with(product().view()); }},
    {"erase what is read", [] { product().erase(); }},

    // Operations.
    {"lone setting", [] { product().operation().replace_with(made(Kind::setting).set(Key::value, 1.0)); }},
    {"word of streams", [] { factor().replace_with(Expr::input_slot(0)); }},
    {"third operand", [] { first(Kind::multiply).append(Expr::constant(1)); }},
    {"setting as operand", [] { first(Kind::multiply).append(made(Kind::setting).set(Key::value, 1.0)); }},
    {"no shift", [] { factor().unset(Key::shift); }},
    {"step of 0", [] { first(Kind::sample).set(Key::step, 0); }},
    {"late phase", [] { first(Kind::sample).set(Key::phase, 5); }},
    {"text for slot", [] { factor().set(Key::slot, "first"); }},
    {"aggregate without origin", [] { first(Kind::aggregate_call).unset(Key::origin); }},
    {"nested sample", [] { factor().replace_with(sample_of(factor())); }},
    {"sample of a sum",
     [] {
       const Expr view = first(Kind::sample).operand(0);
       view.replace_with(Expr::binary(Kind::add, view, view));
     }},
    {"constant of wrong type", [] { first(Kind::multiply).right().set(Key::value, "three"); }},
    {"finite integer", [] { factor().replace_with(Expr::unary(Kind::finite, factor())); }},
    {"slot past the end", [] { factor().set(Key::slot, 1); }},
    {"unknown function", [] { first(Kind::recurrence_call).set(Key::name, "ghost"); }},
    {"refused setting", [] { first(Kind::recurrence_call).operand(1).set(Key::value, 7.0); }},
    {"operator's count", [] { Column::of(first(Kind::operate).set(Key::count, 2).as<Expr>()).set(Key::count, 2); }},

    // Sources.
    {"load past the end", [] { first(Kind::load).set(Key::slot, 9); }},
    {"load another type", [] { first(Kind::load).set(Key::slot, 1); }},
    {"load from nowhere", [] { first(Kind::load).set(Key::stream, "ghost"); }},
    {"load from later", [] { first(Kind::load).set(Key::origin, 3); }},
    {"load at another rate", [] { Column::of(first(Kind::load)).set(Key::interval, Fraction(3)); }},

    // What lowering promised.
    {"erase sink", [] { sink().erase(); }},
    {"second sink", [] { Plan().root().append(sink().clone()); }},
    {"unasked sink", [] { Plan().root().append(sink().clone().set(Key::stream, "a")); }},
    {"more slots", [] { sink().append(Expr::constant(1)); }},
    {"look back", [] { factor().set(Key::shift, -1); }},
    {"look ahead", [] { factor().set(Key::shift, 1); }},
    {"early origin", [] { first(Kind::recurrence_call).operand(0).set(Key::shift, -1); }},
};

void sabotage(Plan plan) {
  const auto act = plan.option<std::string_view>("act");
  if (!rewrite_as_told(plan, act)) acts.at(act)();
}

} // namespace

RQL_PASS(.name = "columnSaboteur", .needs = {property::columns},
         .options = {option<std::string_view>("act", "what to do", "nothing")}, .run = sabotage, .level = 3)
