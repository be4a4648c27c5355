// Finds several quantiles of the same windows in one partial sort:
//
//     median(x), quantile(x, 0.9)      becomes      the two results of one quantiles(x, [0.5, 0.9])
//
// Windows that overlap much are left alone, since following one as it slides costs far less than sorting it anew.
// The bundled functions keep their bits.
#include "common/calls.hpp"

namespace {

using namespace rql;

constexpr std::string_view quantiles_function = "rql.quantiles";

void run(Plan plan) {
  const auto belongs = [](const Facts& facts) { return facts.quantile.has_value(); };
  for (const std::vector<StatedCall>& group : groups_over_same_windows(plan, belongs)) {
    const StatedCall& first = group[0];
    if (first.integer(Key::rows) / 4 > first.integer(Key::step) || !first.call.has(Key::step)) {
      remark(first.call, "its {} quantiles are found apart, because their windows slide", group.size());
    } else if (can_call(plan, quantiles_function, first.call)) {
      std::vector<double> shares;
      for (const StatedCall& each : group) {
        remark(each.call, "one partial sort serves {} quantiles of these values", group.size());
        shares.push_back(*each.facts.quantile);
      }
      compute_together(group, quantiles_function, {Expr::setting(shares)});
    }
  }
}

} // namespace

RQL_PASS(.name = "shareQuantiles", .summary = "Finds several quantiles of the same values in one partial sort.",
         .needs = {rql::property::columns}, .run = run, .level = 3, .inexact = true, .tolerance = 1e-12)
