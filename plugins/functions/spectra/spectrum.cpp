// spectrum(a, size, hop, window): a record for each frame of a stream, with a channel of frequencies for each slot.
#include <rql/operator.hpp>

#include "frames.hpp"
#include "periodogram.hpp"

namespace {

/// The terms of the cosine window that a setting names.
std::vector<double> window_terms(rql::Settings settings, std::size_t i) {
  const std::string_view name = settings.text(i, "hann");
  if (name == "hann") return {0.5, -0.5};
  if (name == "hamming") return {0.54, -0.46};
  if (name == "blackman") return {0.42, -0.5, 0.08};
  if (name == "flattop") return {0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368};
  if (name == "boxcar") return {1};
  settings.refuse(i, "the window must be 'hann', 'hamming', 'blackman', 'flattop' or 'boxcar'");
}

class Spectrum {
public:
  explicit Spectrum(rql::Settings settings)
      : size_(frame_size(settings, 0)), hop_(frame_hop(settings, 1)), channels_(settings.width()),
        terms_(window_terms(settings, 2)), rate_(settings.rate()) {
    settings.state_axis({.unit = "Hz", .step = rate_ / static_cast<double>(size_), .channels = channels_});
    settings.will_hold(Periodogram::bytes(size_));
  }

  rql::Operation operation() const {
    return {.stride = hop_, .newest = size_ - 1, .slots = channels_ * (size_ / 2 + 1), .sees_nulls = true};
  }

  void start() { periodogram_.emplace(cosine_window(size_, terms_), rate_); }

  /// A NULL spoils the frames of its own channel alone.
  [[gnu::noinline]] void records(rql::Excerpts in, std::span<double> slots, std::span<std::uint8_t> valid) {
    const std::size_t bins = Periodogram::bins(size_);
    const rql::Excerpt x = in.whole();
    frames_.clear();
    for (std::size_t record = 0, first = 0; record < in.size(); ++record, first += hop_)
      for (std::size_t channel = 0; std::cmp_less(channel, channels_); ++channel) {
        if (has_null(x.valid(channel), first, first + size_)) std::fill_n(&valid[frames_.size() * bins], bins, 0);
        frames_.push_back(&x.slot(channel)[first]);
      }
    periodogram_->compute(frames_, slots.data());
  }

private:
  std::int64_t size_;
  std::int64_t hop_;
  std::int64_t channels_;
  std::vector<double> terms_;
  double rate_;
  std::optional<Periodogram> periodogram_;
  std::vector<const double*> frames_;
};

} // namespace

RQL_OPERATOR(spectrum, Spectrum, rql::arguments("a, size, hop, window = 'hann'"),
             rql::summary("The power density of each frame of size records, one every hop records."))
