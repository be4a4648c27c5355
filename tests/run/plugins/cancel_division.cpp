// A plausible optimisation that is wrong for integers: it rewrites x / c * c to x.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void run(Plan plan) {
  for (const Stream stream : plan.streams(Kind::query))
    for (const Field field : stream.fields()) {
      const Expr product = field.expression();
      if (!product.is(Kind::multiply) || !product.left().is(Kind::divide)) continue;
      const auto factor = product.right().value<std::int32_t>();
      if (factor && factor == product.left().right().value<std::int32_t>()) product.replace_with(product.left().left());
    }
}

} // namespace

RQL_PASS(.name = "cancelDivision", .summary = "Cancels a division, wrongly.",
         .needs = {property::shapes, property::conditions_typed}, .run = run)
