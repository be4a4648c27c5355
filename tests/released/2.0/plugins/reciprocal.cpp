// Turns a floating division by a power of two into a product, which is quicker and gives the same bits.
#include <cmath>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

bool has_exact_reciprocal(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent) < 100;
}

void run(Plan plan) {
  // A name in a pattern matches any expression.
  for (const auto& [division, found] : plan.matches("x / c")) {
    const std::optional<double> divisor = found["c"].number();
    if (!divisor || is_exact(division.type())) continue;
    if (!has_exact_reciprocal(*divisor)) {
      remark(division, "it stays a division, because {} is no power of two", *divisor);
      continue;
    }
    remark(division, "it multiplies by {} instead", 1 / *divisor);
    division.replace_with("x * c", found.with("c", 1 / *divisor));
  }
}

} // namespace

// Needing `columns` makes it a column pass. After foldConstants it also sees the constants that come from files.
RQL_PASS(.name = "reciprocal", .summary = "Multiplies instead of dividing by a power of two.",
         .needs = {property::columns}, .after = "foldConstants", .run = run, .level = 3)
