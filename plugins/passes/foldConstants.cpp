// Puts a constant in place of each view of a column whose value never changes.
//
// The simplification of streams has done that for what a query spells out. Here the constants also come from sources of
// one record, such as a filter's taps, and later passes can then see them. What is NULL is left to the engine.
#include <rql/column_pass.hpp>

namespace {

using namespace rql;

Expr constant_of(Expr operation) {
  if (operation.is(Kind::constant)) return operation;
  if (operation.is(Kind::sample) && operation.operand(0).is(Kind::constant)) return operation.operand(0);
  return operation.evaluate();
}

void run(Plan plan) {
  for (const Column column : columns_of(plan)) {
    const Expr constant = constant_of(column.operation());
    if (!constant) continue;
    if (!column.operation().is(Kind::constant)) remark(column, "it is constant, and computed once");
    for (const View view : column.readers()) view.replace_with(constant.clone());
    column.erase();
  }
}

} // namespace

RQL_PASS(.name = "foldConstants", .summary = "Computes once what depends on constants alone.",
         .needs = {rql::property::columns}, .run = run, .level = 3)
