// bandpower(x, low, high : w): the power of a window's frequencies from low to high, both included. The mean is
// taken off first, unless low is 0: the window would spread it into the lowest bins.
#include <numeric>

#include <rql/aggregate.hpp>

#include "../common/lanes.hpp"
#include "../common/settings.hpp"
#include "periodogram.hpp"

namespace {

class BandPower {
public:
  explicit BandPower(rql::Settings settings)
      : width_(static_cast<std::size_t>(settings.width())), rate_(settings.rate()) {
    const double low = settings.number(0);
    const double high = settings.number(1);
    for (const std::size_t i : {0, 1}) {
      if (const double hz = hertz(settings, i); !(hz >= 0 && hz <= rate_ / 2))
        settings.refuse(
            i, rql::format("the frequency must be from 0 to {} Hz, which is half the rate, not {} Hz", rate_ / 2, hz));
    }
    if (high < low)
      settings.refuse(
          1, rql::format("the band's high edge must not be below its low edge of {} Hz, but is {} Hz", low, high));
    // An edge that is meant to lie on a bin may miss it by a rounding error.
    constexpr double slack = 1e-14;
    first_bin_ = static_cast<std::size_t>(std::ceil(low / bin_width() * (1 - slack)));
    end_bin_ = static_cast<std::size_t>(high / bin_width() * (1 + slack)) + 1;
    removes_mean_ = low > 0;
    settings.will_hold(Periodogram::bytes(width_) + width_ * sizeof(double));
  }

  void start() {
    periodogram_.emplace(width_, rate_);
    density_.resize(Periodogram::bins(width_));
  }

  std::optional<double> result(std::span<const double> values) {
    if (values.size() < width_) return std::nullopt;
    if (removes_mean_) values = centred(values);
    periodogram_->compute(values.data(), values.data(), density_.data(), density_.data());
    return std::accumulate(density_.data() + first_bin_, density_.data() + end_bin_, 0.0) * bin_width();
  }

private:
  /// Taking off one of the values first loses nothing to a large offset, and leaves a constant at exactly 0.
  std::span<const double> centred(std::span<const double> values) {
    centred_.resize(values.size());
    std::ranges::transform(values, centred_.begin(), [pivot = values[0]](double x) { return x - pivot; });
    Lanes sums{};
    std::size_t i = 0;
    for (; i + lane_count <= width_; i += lane_count) sums += load(&centred_[i]);
    const double sum =
        std::accumulate(centred_.data() + i, centred_.data() + width_, sums[0] + sums[1] + sums[2] + sums[3]);
    const double mean = sum / static_cast<double>(width_);
    for (double& x : centred_) x -= mean;
    return centred_;
  }

  double bin_width() const { return rate_ / static_cast<double>(width_); }

  std::size_t width_;
  double rate_;
  std::size_t first_bin_ = 0;
  std::size_t end_bin_ = 0;
  bool removes_mean_ = false;
  std::vector<double> centred_;
  std::optional<Periodogram> periodogram_;
  std::vector<double> density_;
};

} // namespace

RQL_AGGREGATE(bandpower, BandPower, rql::arguments("x, low, high : w"),
              rql::summary("The power of the frequencies from low to high."))
