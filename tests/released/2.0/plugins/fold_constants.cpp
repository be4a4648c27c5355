// A cautious replacement for simplifyFieldExpressions, for a site that audits plans against their text. It works out
// operations on constants and regroups nothing, so each formula in the listing is still the one that was written.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void fold_constants(Plan plan) {
  for (const Stream stream : plan.streams()) {
    for (const Expr expression : stream.expressions()) {
      // Operands come first in a walk, so each fold can feed the next.
      for (const Expr node : expression.walk<Expr>()) {
        // A STRING has a width, which a constant could not carry.
        const Expr value = node.operand_count() > 0 ? node.evaluate() : Expr();
        if (value && value.shape().type != Type::string) node.replace_with(value);
      }
    }
  }
}

} // namespace

RQL_PASS(.name = "foldConstants", .summary = "Folds constants, and changes nothing else.",
         .needs = {property::shapes, property::conditions_typed}, .run = fold_constants, .level = 3)
