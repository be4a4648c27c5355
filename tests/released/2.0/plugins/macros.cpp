// Two calls that are no functions: the pass replaces each by what the user could have written.
#include <rql/pass.hpp>

namespace {

using namespace rql;

/// db(x, reference) is a level in decibels.
Expr db(Plan /*plan*/, Expr call) {
  return Expr::parse("20 * rql.log10(rql.Abs(rql.to_double({}) / {}))", call.operand(0), call.operand(1));
}

/// lag(x : n) is what x was n records ago. A helper stream computes x, and is joined to the input with a shift.
Expr lag(Plan plan, Expr call) {
  const Stream query = Stream::holding(call);
  const Stream values = plan.add_helper(call, query.from(), {call.operand(0)});
  query.join_with(From::shift(From::read(values.name()), call.get<std::int64_t>(Key::length)));
  // An argument such as s[_] gives the helper a field for each slot.
  return Expr::parse("{}[{}]", values.name(), call.walk(Kind::each).empty() ? "0" : "_");
}

} // namespace

RQL_PASS(.name = "expandMacros", .summary = "Expands db(x, reference) and lag(x : n).", .level = 3,
         .macros = {{.name = "db", .arity = 2, .expand = db},
                    {.name = "lag", .arity = 1, .expand = lag, .takes_width = true}})
