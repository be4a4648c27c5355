// A pass as release 1.0 allowed one: it gives `diff` a meaning before the calls are checked.
#include <rql/pass.hpp>

static void expand(rql::Plan plan) {
  for (const rql::Expr call : plan.expressions(rql::Kind::call))
    if (call.name() == "diff")
      call.replace_with(rql::Expr::binary(rql::Kind::subtract, call.left(), call.operand(call.operand_count() - 1)));
}

RQL_PASS(.name = "ownDiff", .before = "checkFunctionCalls", .run = expand)
