// Moves each product with a constant into the sum that reads it:
//
//     t0 = a[n] * 0.25    t1 = a[n - 1] * 0.5    SUMC(t0, t1)      becomes      SUMC(a[n] * 0.25, a[n - 1] * 0.5)
//
// The engine then multiplies as it adds, and stores no product. That is what makes a FIR filter of `SUMC(x[_] *
// taps[_])` quick. The terms are added in the same order as before.
#include <algorithm>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

bool is_weighted(Column term, Type sum) {
  const Expr product = term.operation();
  const bool suits = term.type() == (sum == Type::rational ? Type::integer : sum);
  if (!suits || term.width() != 1 || !product.is(Kind::multiply)) return false;
  const Kind left = product.left().kind();
  const Kind right = product.right().kind();
  return (left == Kind::view && right == Kind::constant) || (left == Kind::constant && right == Kind::view);
}

void run(Plan plan) {
  for (const Column column : columns_of(plan)) {
    // A product may have gone into a sum, but it comes before that sum in this list.
    const Expr fold = column.operation();
    if (!fold.is(Kind::fold)) continue;
    const auto aggregate = fold.get<Aggregate>(Key::aggregate);
    if (aggregate != Aggregate::sum && aggregate != Aggregate::avg) continue;
    std::size_t moved = 0;
    for (const Expr operand : fold.operands())
      if (const View term = View::from(operand); term && is_weighted(term.column(), column.type())) {
        term.inline_column();
        ++moved;
      }
    if (moved > 0) remark(fold, "it multiplies {} of its terms as it adds them", moved);
  }
}

} // namespace

RQL_PASS(.name = "foldProducts", .summary = "Multiplies by constants within the sum of the products.",
         .needs = {rql::property::columns}, .run = run, .level = 3)
