// via(e) is e, computed by a helper.
#include <rql/pass.hpp>

static rql::Expr via(rql::Plan plan, rql::Expr call) {
  const rql::Stream query = rql::Stream::holding(call);
  const rql::Stream helper = plan.add_helper(call, query.from(), {call.operand(0)});
  query.join_with(rql::From::read(helper.name()));
  return rql::Expr::parse("{}[0]", helper.name());
}

RQL_PASS(.name = "via", .level = 3, .macros = {{.name = "via", .arity = 1, .expand = via}})
