// Turns the division of a DOUBLE by a constant into a product, which takes a fraction of the time.
//
// The reciprocal is rounded, so a result may move by its last bit, and 49 / 49 is no longer just 1. That is not the
// arithmetic that the language prescribes, so the default deployment does without this pass. A FLOAT is left alone,
// because its last bit is worth far more.
#include <cmath>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

void run(Plan plan) {
  for (const auto& [division, found] : plan.matches("x / c")) {
    const std::optional<double> divisor = found["c"].number();
    if (!divisor || !std::isnormal(*divisor) || !std::isnormal(1 / *divisor)) continue;
    if (division.type() != Type::float64) {
      remark(division, "it stays a division, because it is not of DOUBLEs");
      continue;
    }
    remark(division, "it multiplies by {} instead", 1 / *divisor);
    division.replace_with("x * c", found.with("c", 1 / *divisor));
  }
}

} // namespace

RQL_PASS(.name = "multiplyByReciprocals", .summary = "Multiplies a DOUBLE instead of dividing it by a constant.",
         .needs = {rql::property::columns}, .after = "foldConstants", .run = run, .level = 3, .inexact = true,
         .tolerance = 1e-15)
