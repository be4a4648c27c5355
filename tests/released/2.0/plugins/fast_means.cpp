// An optimisation that trades the last bits for speed. A floating AVG or SUMC must add its window in the language's
// order, so it costs its width. `mean` and `sum` cost the same at any width, but round differently.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void replace_floating(Plan plan, std::string_view slow, std::string_view fast) {
  for (const auto& [node, found] : plan.matches(slow)) {
    // Both functions give a DOUBLE, and a field must keep its type.
    if (const Type type = node.type(); !is_exact(type))
      node.replace_with(format(type == Type::float32 ? "rql.to_float({})" : "{}", fast), found);
  }
}

void use_fast_means(Plan plan) {
  // With "rql." before it, a name is the bundled function's even where a site has one of its own.
  replace_floating(plan, "AVG(x : n)", "rql.mean(x : n)");
  replace_floating(plan, "SUMC(x : n)", "rql.sum(x : n)");
}

} // namespace

// It is the FLOAT sum that strays: it rounds to 24 bits at each of its many steps.
RQL_PASS(.name = "fastMeans", .summary = "Turns floating AVG and SUMC into mean and sum.", .needs = {property::shapes},
         .after = "simplifyFieldExpressions", .run = use_fast_means, .level = 3, .inexact = true, .tolerance = 1e-4)
