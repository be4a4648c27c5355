// fir(x, 'file'): the sum of the last values, each times its tap. Values before the first count as 0.
#include <algorithm>
#include <cmath>

#include <rql/recurrence.hpp>

#include "../common/lanes.hpp"
#include "coefficients.hpp"

namespace {

constexpr std::size_t most_taps = std::size_t{1} << 18;

std::vector<double> read_taps(rql::Settings settings) {
  const std::vector<CoefficientLine> lines = read_coefficients(settings);
  std::vector<double> taps;
  for (const auto& [line, values] : lines) {
    if (lines.size() > 1 && values.size() > 1)
      refuse_line(settings, line,
                  rql::format("has {} numbers\nwrite one tap to a line, or all on one line, with a decimal point",
                              values.size()));
    taps.insert(taps.end(), values.begin(), values.end());
  }
  if (taps.size() > most_taps)
    settings.refuse(0, rql::format("'{}' has {} taps, and the limit is {}", settings.text(0), taps.size(), most_taps));
  return taps;
}

class Convolution {
public:
  explicit Convolution(rql::Settings settings) : taps_(read_taps(settings)), since_null_(taps_.size()) {
    std::reverse(taps_.begin(), taps_.end());
    settings.will_hold(4 * taps_.size() * sizeof(double));
  }

  void start() { values_.resize(taps_.size() - 1); }

  void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    const std::size_t history = taps_.size() - 1;
    if (values_.size() > 2 * history)
      values_.erase(values_.begin(), values_.end() - static_cast<std::ptrdiff_t>(history));
    values_.insert(values_.end(), in.data(), in.data() + in.size());
    convolve(&values_[values_.size() - in.size() - history], out.data(), in.size());

    std::size_t since_null = since_null_;
    for (std::size_t i = 0; i < in.size(); ++i) {
      since_null = in[i] && std::isfinite(*in[i]) ? since_null + 1 : 0;
      out.valid()[i] = since_null > history;
    }
    since_null_ = since_null;
  }

private:
  /// The lanes are results, so each sum is made in the order of the taps, in a vector or not.
  void convolve(const double* x, double* y, std::size_t count) const {
    constexpr std::size_t vectors = 6;
    std::size_t i = 0;
    for (; i + vectors * lane_count <= count; i += vectors * lane_count) {
      Lanes sums[vectors] = {};
      for (std::size_t k = 0; k < taps_.size(); ++k)
        for (std::size_t v = 0; v < vectors; ++v) sums[v] += taps_[k] * load(x + i + k + v * lane_count);
      for (std::size_t v = 0; v < vectors; ++v) store(y + i + v * lane_count, sums[v]);
    }
    for (; i < count; ++i) {
      double sum = 0;
      for (std::size_t k = 0; k < taps_.size(); ++k) sum += taps_[k] * x[i + k];
      y[i] = sum;
    }
  }

  /// That of the oldest value first.
  std::vector<double> taps_;
  std::vector<double> values_;
  std::size_t since_null_;
};

} // namespace

RQL_RECURRENCE(fir, Convolution, rql::arguments("x, 'file'"),
               rql::summary("A filter of finite response whose taps are in a text file."))
