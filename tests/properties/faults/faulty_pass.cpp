// Mistakes that a compiler might really make and that the verifier cannot see, for the property tests to catch.
#include <rql/pass.hpp>

namespace {

using namespace rql;

/// Loses the NULLs of x.
void fold_times_zero(Plan plan) {
  for (const Expr product : plan.expressions(Kind::multiply))
    if (product.right().value<std::int32_t>() == 0 && product.shape().type == Type::integer)
      product.replace_with(product.right());
}

/// Rounds, and overflows, at other places.
void regroup_sums(Plan plan) {
  for (const Expr sum : plan.expressions(Kind::add)) {
    const Expr inner = sum.left();
    if (!inner.is(Kind::add) || inner.left().shape().type != Type::float32 || sum.shape().type != Type::float32)
      continue;
    sum.set_operands<Expr>({inner.left(), Expr::binary(Kind::add, inner.right(), sum.right())});
  }
}

void pad_tails(Plan plan) {
  for (const Stream query : plan.streams(Kind::query))
    if (query.from().is(Kind::deinterleave_left)) query.set(Key::tail, query.tail() + 1);
}

void loosen_comparisons(Plan plan) {
  for (const Expr less : plan.expressions(Kind::less))
    less.replace_with(Expr::binary(Kind::less_equal, less.left(), less.right()));
}

void plant(Plan plan) {
  const auto fault = plan.option<std::string_view>("fault");
  if (fault == "fold_times_zero") fold_times_zero(plan);
  if (fault == "regroup_sums") regroup_sums(plan);
  if (fault == "pad_tails") pad_tails(plan);
  if (fault == "loosen_comparisons") loosen_comparisons(plan);
}

} // namespace

RQL_PASS(.name = "plantFault", .needs = {property::shapes, property::tails},
         .options = {option<std::string_view>("fault", "The mistake to make.")}, .run = plant)
