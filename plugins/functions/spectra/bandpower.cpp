// bandpower(x, low, high : w): the power of a window's frequencies from low to high, both included. The mean is
// taken off first, unless low is 0: the window would spread it into the lowest bins.
//
// spectral_sums gives any number of such sums from one transform, each with the bits that it would have alone.
#include <numeric>

#include <rql/aggregate.hpp>

#include "../common/history.hpp"
#include "../common/settings.hpp"
#include "periodogram.hpp"

namespace {

using SpectralSum = rql::Facts::SpectralSum;

class SpectralSums {
public:
  /// All agree on whether the mean is taken off.
  SpectralSums(rql::Settings settings, std::vector<SpectralSum> sums)
      : width_(static_cast<std::size_t>(settings.width())), rate_(settings.rate()), sums_(std::move(sums)) {
    if (sums_.size() == 1) settings.state({.spectral_sum = sums_[0]});
    settings.gives_results(std::ssize(sums_));
    settings.will_hold(Periodogram::bytes(width_) + 4 * width_ * sizeof(double));
  }

  void start() { periodogram_.emplace(hann_window(width_), rate_); }

  [[gnu::noinline]] void take(rql::Output<std::optional<double>> out, rql::Windows windows,
                              rql::Input<std::optional<double>> in) {
    const auto width = static_cast<std::int64_t>(width_);
    rql::detail::at_full_speed([&] { rows_.append(windows.first_row, in); });
    const std::size_t results = sums_.size(), most = std::min(periodogram_->most_frames(), out.size() / results);
    const bool removes_mean = sums_[0].removes_mean;
    centred_.resize(std::max(centred_.size(), removes_mean ? most * width_ : 0));
    densities_.resize(std::max(densities_.size(), most * Periodogram::bins(width_)));

    // The windows that have no NULL are gathered, each with the place of its results.
    const double* frames[Interleaved::most_frames];
    std::size_t places[Interleaved::most_frames], count = 0;
    std::int64_t first = windows.first_end + 1 - width;
    for (std::size_t place = 0; place < out.size(); place += results, first += windows.step) {
      if (rows_.has_values(first, width_)) {
        if (removes_mean) remove_mean({&rows_[first], width_}, &centred_[count * width_]);
        frames[count] = removes_mean ? &centred_[count * width_] : &rows_[first];
        places[count++] = place;
      } else {
        for (std::size_t k = 0; k < results; ++k) out.set(place + k, std::nullopt);
      }
      if (count < most && place + results < out.size()) continue;
      periodogram_->compute({frames, count}, densities_.data());
      for (std::size_t f = 0; f < count; ++f)
        for (std::size_t k = 0; k < results; ++k) out.set(places[f] + k, total(sums_[k], f));
      count = 0;
    }
    rows_.forget_before(windows.first_row + std::ssize(in) - width);
  }

private:
  double total(const SpectralSum& sum, std::size_t frame) const {
    const double* const density = densities_.data() + frame * Periodogram::bins(width_);
    return with_plain_nan(std::inner_product(sum.weights.begin(), sum.weights.end(), density + sum.first_bin, 0.0));
  }

  std::size_t width_;
  double rate_;
  std::vector<SpectralSum> sums_;
  History rows_;
  std::vector<double> centred_;
  std::optional<Periodogram> periodogram_;
  std::vector<double> densities_;
};

struct BandPower : SpectralSums {
  explicit BandPower(rql::Settings settings) : SpectralSums(settings, {band_of(settings)}) {}

  static SpectralSum band_of(rql::Settings settings) {
    const double low = settings.number(0);
    const double high = settings.number(1);
    for (const std::size_t i : {0, 1}) {
      if (const double hz = hertz(settings, i); !(hz >= 0 && hz <= settings.rate() / 2))
        settings.refuse(i, rql::format("the frequency must be from 0 to {} Hz, which is half the rate, not {} Hz",
                                       settings.rate() / 2, hz));
    }
    if (high < low)
      settings.refuse(
          1, rql::format("the band's high edge must not be below its low edge of {} Hz, but is {} Hz", low, high));
    // An edge that is meant to lie on a bin may miss it by a rounding error.
    constexpr double slack = 1e-14;
    const double bin_width = settings.rate() / static_cast<double>(settings.width());
    const auto first_bin = static_cast<std::int64_t>(std::ceil(low / bin_width * (1 - slack)));
    const auto end_bin = static_cast<std::int64_t>(high / bin_width * (1 + slack)) + 1;
    // A window of more records is refused for its memory, which the weights must not take first.
    const bool is_too_wide = settings.width() > std::int64_t{1} << 27;
    return {first_bin, std::vector(is_too_wide ? 0 : static_cast<std::size_t>(end_bin - first_bin), bin_width),
            low > 0};
  }
};

/// Each sum is given as its first bin, the number of its weights, and those.
struct GivenSums : SpectralSums {
  explicit GivenSums(rql::Settings settings) : SpectralSums(settings, sums_of(settings)) {}

  static std::vector<SpectralSum> sums_of(rql::Settings settings) {
    const auto bins = static_cast<double>(Periodogram::bins(static_cast<std::size_t>(settings.width())));
    const auto is_count = [](double number) { return number >= 0 && number == std::floor(number); };
    std::vector<SpectralSum> sums;
    for (std::span<const double> rest = settings.list(0); !rest.empty();) {
      if (rest.size() < 2 || !is_count(rest[0]) || !is_count(rest[1]) || rest[0] + rest[1] > bins ||
          rest[1] > static_cast<double>(rest.size() - 2))
        settings.refuse(0, "each sum must be a first bin, a number of bins and a weight for each, within the spectrum");
      const std::span weights = rest.subspan(2, static_cast<std::size_t>(rest[1]));
      sums.push_back({static_cast<std::int64_t>(rest[0]), {weights.begin(), weights.end()}, settings.whole(1) != 0});
      rest = rest.subspan(2 + weights.size());
    }
    return sums;
  }
};

} // namespace

RQL_AGGREGATE(bandpower, BandPower, rql::arguments("x, low, high : w"),
              rql::summary("The power of the frequencies from low to high."))

RQL_AGGREGATE(spectral_sums, GivenSums, rql::arguments("x, sums, removes_mean : w"),
              rql::summary("For passes: several sums over the spectrum of a window."))
