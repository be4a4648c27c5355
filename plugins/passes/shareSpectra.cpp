// Makes one Fourier transform serve all the sums over the spectrum of the same windows:
//
//     bandpower(x, 1, 4), bandpower(x, 4, 8)      becomes      the two results of one spectral_sums(x, ...)
//
// Sums that take the mean off first need another transform than those that do not. `bandpower` keeps its bits.
#include <algorithm>

#include "common/calls.hpp"

namespace {

using namespace rql;

constexpr std::string_view sums_function = "rql.spectral_sums";

void share_transform(const std::vector<StatedCall>& group) {
  if (group.size() == 1)
    remark(group[0].call, "it has a transform of its own, because the others differ in taking the mean off");
  if (group.size() < 2) return;
  std::vector<double> sums;
  for (const StatedCall& each : group) {
    const Facts::SpectralSum& sum = *each.facts.spectral_sum;
    remark(each.call, "one Fourier transform serves {} sums over this spectrum", group.size());
    sums.insert(sums.end(), {static_cast<double>(sum.first_bin), static_cast<double>(sum.weights.size())});
    sums.insert(sums.end(), sum.weights.begin(), sum.weights.end());
  }
  compute_together(group, sums_function,
                   {Expr::setting(sums), Expr::setting(group[0].facts.spectral_sum->removes_mean)});
}

void run(Plan plan) {
  const auto is_sum = [](const Facts& facts) { return facts.spectral_sum.has_value(); };
  for (std::vector<StatedCall>& all : groups_over_same_windows(plan, is_sum)) {
    const auto others = std::ranges::stable_partition(
        all, [](const StatedCall& each) { return each.facts.spectral_sum->removes_mean; });
    if (!can_call(plan, sums_function, all[0].call)) return;
    share_transform({all.begin(), others.begin()});
    share_transform({others.begin(), others.end()});
  }
}

} // namespace

RQL_PASS(.name = "shareSpectra", .summary = "Makes one transform serve all the sums over the same spectrum.",
         .needs = {rql::property::columns}, .run = run, .level = 3, .inexact = true, .tolerance = 1e-12)
