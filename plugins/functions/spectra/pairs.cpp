// xcorr and coherence: how alike the two slots of a stream are, by lag and by frequency.
#include <bit>

#include <rql/operator.hpp>

#include "frames.hpp"
#include "periodogram.hpp"

namespace {

void require_pair(rql::Settings settings, std::string_view name) {
  if (settings.width() != 2)
    settings.refuse(rql::format("'{}' needs a stream of two slots, and this one has {}\n"
                                "select the two signals into a stream of their own",
                                name, settings.width()));
}

/// The first value is taken off first, which is exact at a large offset and leaves a constant at just 0.
void remove_mean(std::span<const double> values, double* out) {
  double sum = 0;
  for (std::size_t k = 0; k < values.size(); ++k) sum += out[k] = values[k] - values[0];
  const double mean = sum / static_cast<double>(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) out[k] -= mean;
}

/// The two frames are the real and the imaginary part of one transform, with enough zeros after them that no wanted lag
/// wraps round. Each is scaled to unit energy first, so that the weaker does not drown in the other's rounding.
class CrossCorrelation {
public:
  explicit CrossCorrelation(rql::Settings settings)
      : size_(frame_size(settings, 0)), hop_(frame_hop(settings, 1)), lags_(count_of_records(settings, 2)) {
    if (lags_ < 0 || lags_ >= size_)
      settings.refuse(2, rql::format("the lags must be from 0 to {} records, not {}", size_ - 1, lags_));
    require_pair(settings, "xcorr");
    padded_ = std::bit_ceil(static_cast<std::size_t>(size_ + lags_));
    const double step = settings.interval().to_double();
    settings.state_axis({.unit = "s", .step = step, .start = static_cast<double>(-lags_) * step});
    settings.will_hold(Transform::bytes(padded_) + 2 * padded_ * sizeof(Complex<double>));
  }

  rql::Operation operation() const { return {.stride = hop_, .newest = size_ - 1, .slots = 2 * lags_ + 1}; }

  void start() {
    transform_.emplace(padded_);
    times_ = bins_ = ComplexArray(padded_);
  }

  void record(rql::Excerpt frame, std::span<double> slots, std::span<std::uint8_t> valid) {
    const Parts times = times_.parts(), bins = bins_.parts();
    if (!normalise(frame.slot(0), times.re) || !normalise(frame.slot(1), times.im)) {
      std::ranges::fill(slots, 0);
      std::ranges::fill(valid, 0);
      return;
    }
    transform_->compute(times, bins);
    for (std::size_t k = 0; k <= padded_ / 2; ++k) {
      const std::size_t mirror = (padded_ - k) & (padded_ - 1);
      const Complex<double> x = bins[k] + bins[mirror].conjugate();
      const Complex<double> y = (bins[k] - bins[mirror].conjugate()).over_i();
      const Complex<double> product = (y * x.conjugate()).scaled(0.25 / static_cast<double>(padded_));
      bins.set(mirror, product.conjugate());
      bins.set(k, product);
    }
    transform_->compute(bins.swapped(), times.swapped());
    for (std::size_t slot = 0; slot < slots.size(); ++slot)
      slots[slot] = with_plain_nan(times.re[(padded_ + slot - lags_) & (padded_ - 1)]);
  }

private:
  /// False for a constant frame, which correlates with nothing.
  bool normalise(std::span<const double> frame, double* out) const {
    remove_mean(frame, out);
    double energy = 0;
    for (std::size_t k = 0; k < frame.size(); ++k) energy += out[k] * out[k];
    if (energy == 0) return false;
    const double scale = 1 / std::sqrt(energy);
    for (std::size_t k = 0; k < frame.size(); ++k) out[k] *= scale;
    std::fill(out + frame.size(), out + padded_, 0);
    return true;
  }

  std::int64_t size_, hop_, lags_;
  std::size_t padded_ = 0;
  std::optional<Transform> transform_;
  ComplexArray times_, bins_;
};

/// Welch's method: segments that overlap by half, each less its mean and under a Hann window.
class Coherence {
public:
  explicit Coherence(rql::Settings settings)
      : size_(frame_size(settings, 0)), block_(count_of_records(settings, 1)), bins_(Periodogram::bins(size_)) {
    if (block_ < size_)
      settings.refuse(1, rql::format("the block must hold at least the size, {} records, not {}", size_, block_));
    require_pair(settings, "coherence");
    settings.state_axis({.unit = "Hz", .step = settings.rate() / static_cast<double>(size_)});
    settings.will_hold(Periodogram::bytes(size_) + bins_ * (sizeof(Sums) + 2 * sizeof(Complex<double>)));
  }

  rql::Operation operation() const { return {.stride = block_, .newest = block_ - 1, .slots = size_ / 2 + 1}; }

  void start() {
    periodogram_.emplace(hann_window(size_), 1);
    segment_.resize(size_);
    of_x_.resize(bins_);
  }

  /// A bin in which either signal has no power is NULL.
  void record(rql::Excerpt block, std::span<double> slots, std::span<std::uint8_t> valid) {
    sums_.assign(bins_, {});
    for (std::int64_t first = 0; first + size_ <= block_; first += size_ - size_ / 2) {
      const Parts x = transformed(block.slot(0).subspan(first, size_));
      for (std::size_t k = 0; k < bins_; ++k) of_x_[k] = x[k];
      const Parts y = transformed(block.slot(1).subspan(first, size_));
      for (std::size_t k = 0; k < bins_; ++k)
        sums_[k] = {sums_[k].xx + power(of_x_[k]), sums_[k].yy + power(y[k]),
                    sums_[k].xy + y[k] * of_x_[k].conjugate()};
    }
    for (std::size_t k = 0; k < bins_; ++k) {
      valid[k] = sums_[k].xx != 0 && sums_[k].yy != 0;
      slots[k] = valid[k] != 0 ? with_plain_nan(power(sums_[k].xy) / sums_[k].xx / sums_[k].yy) : 0;
    }
  }

private:
  struct Sums {
    double xx, yy;
    Complex<double> xy;
  };

  static double power(Complex<double> z) { return z.re * z.re + z.im * z.im; }

  Parts transformed(std::span<const double> values) {
    remove_mean(values, segment_.data());
    return periodogram_->transform(segment_.data());
  }

  std::int64_t size_, block_;
  std::size_t bins_;
  std::optional<Periodogram> periodogram_;
  std::vector<double> segment_;
  std::vector<Complex<double>> of_x_;
  std::vector<Sums> sums_;
};

} // namespace

RQL_OPERATOR(xcorr, CrossCorrelation, rql::arguments("a, size, hop, lags"),
             rql::summary("The correlation of two slots in each frame, at each lag of the second."))
RQL_OPERATOR(coherence, Coherence, rql::arguments("a, size, block"),
             rql::summary("The squared coherence of two slots in each block, at each frequency."))
