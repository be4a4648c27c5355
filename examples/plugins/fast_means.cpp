// An optimisation that trades the last bits for speed. A floating AVG or SUMC must add its window in the language's
// order, so it costs its width. `mean` and `sum` cost the same at any width, but round differently.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void use_fast_means(Plan plan) {
  for (const Expr result : plan.expressions(Kind::window_result)) {
    const auto aggregate = result.get<Aggregate>(Key::aggregate);
    const Type type = result.shape().type;
    if (is_exact(type) || (aggregate != Aggregate::avg && aggregate != Aggregate::sum)) continue;

    const auto group =
        Stream::holding(result).window_group_list().operand<WindowGroup>(result.get<std::size_t>(Key::group));
    // With "rql." before it, a name is the bundled function's even where a site has one of its own.
    const Expr fast =
        Expr::parse("rql.{}({} : {})", aggregate == Aggregate::avg ? "mean" : "sum", group.argument(), group.rows());
    // Both give a DOUBLE, and a field must keep its type.
    result.replace_with(type == Type::float32 ? Expr::parse("rql.to_float({})", fast) : fast);
  }
}

} // namespace

// It is the FLOAT sum that strays: it rounds to 24 bits at each of its many steps.
RQL_PASS(.name = "fastMeans", .summary = "Turns floating AVG and SUMC into mean and sum.", .needs = {property::shapes},
         .after = "simplifyFieldExpressions", .run = use_fast_means, .level = 3, .inexact = true, .tolerance = 1e-4)
