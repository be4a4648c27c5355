// fir(x, taps): a filter of finite response. The operator fir_every gives only some of its records, with the same bits.
#include <rql/operator.hpp>

#include "coefficients.hpp"
#include "convolution.hpp"

namespace {

std::vector<double> given_taps(rql::Settings settings) {
  if (!settings.is_text(0)) return {settings.list(0).begin(), settings.list(0).end()};
  const std::vector<CoefficientLine> lines = read_coefficients(settings);
  std::vector<double> taps;
  for (const auto& [line, values] : lines) {
    if (lines.size() > 1 && values.size() > 1)
      refuse_line(settings, line,
                  rql::format("has {} numbers\nwrite one tap to a line, or all on one line, with a decimal point",
                              values.size()));
    taps.insert(taps.end(), values.begin(), values.end());
  }
  return taps;
}

struct GivenTaps : Convolution {
  explicit GivenTaps(rql::Settings settings) : Convolution(settings, given_taps(settings)) {}
};

class KeptConvolution {
public:
  explicit KeptConvolution(rql::Settings settings)
      : taps_(settings.list(0).rbegin(), settings.list(0).rend()), step_(settings.whole(1)), phase_(settings.whole(2)) {
    if (step_ < 1) settings.refuse(1, rql::format("the step must be at least 1 record, not {}", step_));
    if (phase_ < 0 || phase_ >= step_)
      settings.refuse(2, rql::format("the phase must be from 0 to {}, not {}", step_ - 1, phase_));
    settings.will_hold(5 * taps_.size() * sizeof(double));
  }

  rql::Operation operation() const {
    return {.stride = step_, .oldest = phase_ + 1 - std::ssize(taps_), .newest = phase_, .pads = true};
  }

  void records(rql::Excerpts all, std::span<double> results) {
    const double* const x = all[0].data();
    const auto step = static_cast<std::size_t>(step_);
    if (all.size() < lane_count) {
      for (std::size_t i = 0; i < all.size(); ++i) weigh_rows(taps_, x + i * step, 1, &results[i], 1);
      return;
    }
    input_.deal(x, (all.size() - 1) * step + taps_.size(), 1, step, taps_.size());
    input_.weigh(taps_, 0, results.data(), all.size());
  }

private:
  /// That of the oldest value first.
  std::vector<double> taps_;
  std::int64_t step_, phase_;
  DealtInput input_;
};

} // namespace

RQL_RECURRENCE(fir, GivenTaps, rql::arguments("x, taps"),
               rql::summary("A filter of finite response whose taps are in a list or a text file."))

RQL_OPERATOR(fir_every, KeptConvolution, rql::arguments("a, taps, step, phase"),
             rql::summary("For passes: record n * step + phase of a filter of finite response."))
