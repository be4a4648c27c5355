// Turns a floating division by a power of two into a product, which is quicker and gives the same bits.
#include <cmath>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

/// The value of a constant, if it is of a floating type.
std::optional<double> floating_constant(Expr operand) {
  if (const std::optional<float> narrow = operand.value<float>()) return *narrow;
  return operand.value<double>();
}

bool has_exact_reciprocal(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent) < 100;
}

void run(Plan plan) {
  for (const Expr division : plan.expressions(Kind::divide)) {
    const std::optional<double> divisor = floating_constant(division.right());
    if (!divisor) continue;
    if (!has_exact_reciprocal(*divisor)) {
      remark(division, "it stays a division, because {} is no power of two", *divisor);
      continue;
    }
    remark(division, "it multiplies by {} instead", 1 / *divisor);
    division.right().set(Key::value, 1 / *divisor);
    division.set_kind(Kind::multiply);
  }
}

} // namespace

// Needing `columns` makes it a column pass. After foldConstants it also sees the constants that come from files.
RQL_PASS(.name = "@NAME@", .summary = "Multiplies instead of dividing by a power of two.",
         .needs = {property::columns}, .after = "foldConstants", .run = run, .level = 3)
