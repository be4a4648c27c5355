// resample(a, interval): changes the rate without aliasing, as scipy.signal.resample_poly does with padtype='edge'.
//
// In principle the rate is raised `up` times by putting zeros between the records, a low-pass filter removes what the
// slower of the two rates cannot hold, and one value in every `down` is kept. In fact only the kept values are
// computed, and each from only the taps that meet a record. Those are every `up`-th, so the taps are stored in `up`
// sets.
#include <algorithm>
#include <memory>
#include <mutex>
#include <numbers>
#include <vector>

#include <rql/operator.hpp>

#include "../common/kaiser.hpp"
#include "../common/lanes.hpp"
#include "stride.hpp"

namespace {

/// The filter is a sinc with this many lobes on either side, under a Kaiser window of this shape.
constexpr std::int64_t lobes = 10;
constexpr double kaiser_beta = 5;

constexpr std::int64_t largest_term = 200'000;

/// The taps from the middle outward, with a gain of `gain` over both sides.
std::vector<double> half_filter(std::int64_t lobe_width, double gain) {
  std::vector<double> taps(static_cast<std::size_t>(lobes * lobe_width + 1));
  double total = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const double lobe = static_cast<double>(i) / static_cast<double>(lobe_width);
    const double sinc = i == 0 ? 1 : std::sin(std::numbers::pi * lobe) / (std::numbers::pi * lobe);
    taps[i] = sinc * kaiser(kaiser_beta, lobe / lobes);
    total += i == 0 ? taps[i] : 2 * taps[i];
  }
  for (double& tap : taps) tap *= gain / total;
  return taps;
}

double dot_product(std::span<const double> x, const double* taps) {
  Lanes even{}, odd{};
  std::size_t i = 0;
  for (; i + 2 * lane_count <= x.size(); i += 2 * lane_count) {
    even += load(&x[i]) * load(taps + i);
    odd += load(&x[i + lane_count]) * load(taps + i + lane_count);
  }
  if (i + lane_count <= x.size()) {
    even += load(&x[i]) * load(taps + i);
    i += lane_count;
  }
  double rest = 0;
  for (; i < x.size(); ++i) rest += x[i] * taps[i];
  const Lanes sums = even + odd;
  return (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest;
}

class Resample {
public:
  explicit Resample(rql::Settings settings) : stride_(stride_to_interval(settings)) {
    if (std::max(stride_.numerator(), stride_.denominator()) > largest_term)
      settings.refuse(
          0,
          rql::format("the ratio of the two intervals is {}, and its terms may be at most {}\nthe interval is in "
                      "seconds, so a rate of 16 kHz is 1/16000; for a larger ratio, resample twice or use interpolate",
                      stride_, largest_term));
    up_ = static_cast<std::int64_t>(stride_.denominator());
    lobe_width_ = std::max(up_, static_cast<std::int64_t>(stride_.numerator()));
    reach_ = stride_ == 1 ? 0 : lobes * lobe_width_;
    set_size_ = 2 * reach_ / up_ + 1;
  }

  rql::Operation operation() const {
    return {.stride = stride_, .oldest = up_ - 1 - reach_, .newest = reach_, .edges = rql::Edges::repeated};
  }

  void start() {
    std::call_once(shared_->once, [&] { shared_->sets = make_sets(); });
    sets_ = shared_->sets.data();
  }

  double record(rql::Excerpt x) const {
    return with_plain_nan(dot_product(x, sets_ + (reach_ - x.phase()) * set_size_));
  }

private:
  /// The taps are made once for all the slots and threads of a call, and not at all by the compiler.
  struct Shared {
    std::once_flag once;
    std::vector<double> sets;
  };

  /// Set s is for an excerpt whose oldest record lies `reach_ - s` taps before the middle of the filter.
  std::vector<double> make_sets() const {
    if (reach_ == 0) return {1};
    const std::vector<double> half = half_filter(lobe_width_, static_cast<double>(up_));
    std::vector<double> sets(static_cast<std::size_t>(up_ * set_size_));
    for (std::int64_t tap = 0; tap <= 2 * reach_; ++tap)
      sets[static_cast<std::size_t>(tap % up_ * set_size_ + tap / up_)] =
          half[static_cast<std::size_t>(std::abs(tap - reach_))];
    return sets;
  }

  rql::Fraction stride_;
  std::int64_t up_ = 1;
  std::int64_t lobe_width_ = 1;
  std::int64_t reach_ = 0;
  std::int64_t set_size_ = 1;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  const double* sets_ = nullptr;
};

} // namespace

RQL_OPERATOR(resample, Resample, rql::arguments("a, interval"),
             rql::summary("Changes the rate, with a filter against aliasing."))
