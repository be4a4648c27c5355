// xcorr and coherence: how alike the two slots of a stream are, by lag and by frequency.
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

/// The two frames are the real and the imaginary part of one transform, with enough zeros after them that no wanted lag
/// wraps round. Each is scaled to unit energy first, so that the weaker does not drown in the other's rounding.
class CrossCorrelation {
public:
  explicit CrossCorrelation(rql::Settings settings)
      : size_(frame_size(settings, 0)), hop_(frame_hop(settings, 1)), lags_(count_of_records(settings, 2)) {
    if (lags_ < 0 || lags_ >= size_)
      settings.refuse(2, rql::format("the lags must be from 0 to {} records, not {}", size_ - 1, lags_));
    require_pair(settings, "xcorr");
    padded_ = Transform::quick_size(static_cast<std::size_t>(size_ + lags_));
    const double step = settings.interval().to_double();
    settings.state_axis({.unit = "s", .step = step, .start = static_cast<double>(-lags_) * step});
    settings.will_hold(Transform::bytes(padded_) + (2 * padded_ + Interleaved::most_points) * sizeof(Complex<double>));
  }

  rql::Operation operation() const { return {.stride = hop_, .newest = size_ - 1, .slots = 2 * lags_ + 1}; }

  void start() {
    transform_.emplace(padded_);
    spare_ = ComplexArray(padded_);
    pairs_.assign(transform_->frames_at_once(Interleaved::most_frames), spare_);
  }

  [[gnu::noinline]] void records(rql::Excerpts in, std::span<double> slots, std::span<std::uint8_t> valid) {
    in_four_lanes([&] { correlate(in, slots, valid); });
  }

private:
  void correlate(rql::Excerpts in, std::span<double> slots, std::span<std::uint8_t> valid) {
    const auto lags = static_cast<std::size_t>(lags_);
    const std::size_t width = 2 * lags + 1;
    for (std::size_t first = 0; first < in.size(); first += pairs_.size()) {
      Parts pairs[Interleaved::most_frames];
      const std::span all(pairs, std::min(pairs_.size(), in.size() - first));
      for (std::size_t f = 0; f < all.size(); ++f) {
        all[f] = pairs_[f].parts();
        const rql::Excerpt frame = in[first + f];
        if (!normalise(frame.slot(0), all[f].re) || !normalise(frame.slot(1), all[f].im))
          std::fill_n(&valid[(first + f) * width], width, 0);
      }
      transform_->compute_each(all, spare_.parts());
      for (Parts& bins : all) multiply_parts(bins), bins = bins.swapped();
      transform_->compute_each(all, spare_.parts());
      for (std::size_t f = 0, at = first * width; f < all.size(); ++f)
        for (std::size_t slot = 0; slot < width; ++slot, ++at)
          slots[at] = valid[at] != 0 ? with_plain_nan(all[f].im[slot + (slot < lags ? padded_ : 0) - lags]) : 0;
    }
  }

  /// False for a constant frame, which correlates with nothing.
  bool normalise(std::span<const double> frame, double* out) const {
    remove_mean(frame, out);
    std::fill(out + frame.size(), out + padded_, 0);
    Lanes energies{};
    for (std::size_t k = 0; k < frame.size(); k += lane_count) energies += load(out + k) * load(out + k);
    const double energy = energies[0] + energies[1] + energies[2] + energies[3];
    if (energy == 0) return false;
    const double scale = 1 / std::sqrt(energy);
    for (std::size_t k = 0; k < frame.size(); k += lane_count) store(out + k, load(out + k) * scale);
    return true;
  }

  /// From the transform of x + iy to that of y times the conjugate of that of x.
  void multiply_parts(Parts bins) const {
    const double scale = 0.25 / static_cast<double>(padded_);
    for (std::size_t k = 0; k <= padded_ / 2; ++k) {
      const std::size_t mirror = k != 0 ? padded_ - k : 0;
      const Complex<double> x = bins[k] + bins[mirror].conjugate();
      const Complex<double> y = (bins[k] - bins[mirror].conjugate()).over_i();
      const Complex<double> product = (y * x.conjugate()).scaled(scale);
      bins.set(mirror, product.conjugate());
      bins.set(k, product);
    }
  }

  std::int64_t size_, hop_, lags_;
  /// A whole number of vectors.
  std::size_t padded_ = 0;
  std::optional<Transform> transform_;
  std::vector<ComplexArray> pairs_;
  ComplexArray spare_;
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
    settings.will_hold(Periodogram::bytes(size_) +
                       (6 * bins_ + 2 * Interleaved::most_points) * sizeof(Complex<double>));
  }

  rql::Operation operation() const { return {.stride = block_, .newest = block_ - 1, .slots = size_ / 2 + 1}; }

  void start() {
    periodogram_.emplace(hann_window(size_), 1);
    most_frames_ = std::max<std::size_t>(periodogram_->most_frames(), 2);
    segments_.resize(most_frames_ * size_);
    spectra_ = ComplexArray(most_frames_ * bins_);
    powers_ = cross_ = ComplexArray(bins_);
  }

  /// A bin in which either signal has no power is NULL.
  [[gnu::noinline]] void record(rql::Excerpt block, std::span<double> slots, std::span<std::uint8_t> valid) {
    const Parts powers = powers_.parts(), cross = cross_.parts();
    for (double* const sums : {powers.re, powers.im, cross.re, cross.im}) std::fill_n(sums, bins_ + lane_count, 0);
    const double* frames[Interleaved::most_frames];
    for (std::int64_t first = 0; first + size_ <= block_;) {
      std::size_t count = 0;
      for (; count < most_frames_ && first + size_ <= block_; first += size_ - size_ / 2)
        for (const std::size_t slot : {0, 1}) {
          remove_mean(block.slot(slot).subspan(first, size_), &segments_[count * size_]);
          frames[count] = &segments_[count * size_];
          ++count;
        }
      periodogram_->transform({frames, count}, spectra_.parts());
      in_four_lanes([&] {
        for (std::size_t f = 0; f < count; f += 2)
          add(spectra_.parts() + f * bins_, spectra_.parts() + (f + 1) * bins_);
      });
    }
    for (std::size_t k = 0; k < bins_; ++k) {
      valid[k] = powers.re[k] != 0 && powers.im[k] != 0;
      slots[k] = valid[k] != 0 ? with_plain_nan(power(cross[k]) / powers.re[k] / powers.im[k]) : 0;
    }
  }

private:
  template <class Number>
  static Number power(Complex<Number> z) {
    return z.re * z.re + z.im * z.im;
  }

  void add(Parts of_x, Parts of_y) {
    const Parts powers = powers_.parts(), cross = cross_.parts();
    for (std::size_t k = 0, bins = bins_; k < bins; k += lane_count) {
      const Complex<Lanes> x = of_x.lanes_at(k), y = of_y.lanes_at(k);
      powers.set_lanes(k, powers.lanes_at(k) + Complex<Lanes>{power(x), power(y)});
      cross.set_lanes(k, cross.lanes_at(k) + y * x.conjugate());
    }
  }

  std::int64_t size_, block_;
  std::size_t bins_, most_frames_ = 0;
  std::optional<Periodogram> periodogram_;
  /// Those of x and of y take turns.
  std::vector<double> segments_;
  ComplexArray spectra_;
  /// The sums over the segments: of the powers of x and of y, as two parts, and of their cross spectrum.
  ComplexArray powers_, cross_;
};

} // namespace

RQL_OPERATOR(xcorr, CrossCorrelation, rql::arguments("a, size, hop, lags"),
             rql::summary("The correlation of two slots in each frame, at each lag of the second."))
RQL_OPERATOR(coherence, Coherence, rql::arguments("a, size, block"),
             rql::summary("The squared coherence of two slots in each block, at each frequency."))
