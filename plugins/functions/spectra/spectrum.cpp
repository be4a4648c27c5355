// spectrum(a, size, hop): a record for each frame of a stream, with a slot for each frequency.
#include <rql/operator.hpp>

#include "../common/settings.hpp"
#include "periodogram.hpp"

namespace {

constexpr std::int64_t largest_frame = std::int64_t{1} << 20;

class Spectrum {
public:
  explicit Spectrum(rql::Settings settings)
      : size_(count_of_records(settings, 0)), hop_(count_of_records(settings, 1)), rate_(settings.rate()) {
    if (size_ < 1 || size_ > largest_frame)
      settings.refuse(0, rql::format("the size must be from 1 to {} records, not {}", largest_frame, size_));
    if (hop_ < 1) settings.refuse(1, rql::format("the hop must be at least 1 record, not {}", hop_));
    if (settings.width() != 1)
      settings.refuse(rql::format(
          "'spectrum' needs a stream of one slot, and this one has {}\nselect one channel into a stream of its own",
          settings.width()));
    settings.will_hold(Periodogram::bytes(size_));
  }

  rql::Operation operation() const {
    return {.stride = hop_,
            .newest = size_ - 1,
            .slots = size_ / 2 + 1,
            .axis_unit = "Hz",
            .axis_step = rate_ / static_cast<double>(size_)};
  }

  void start() { periodogram_.emplace(hann_window(size_), rate_); }

  void records(rql::Excerpts frames, std::span<double> slots) {
    const std::size_t bins = Periodogram::bins(size_);
    for (std::size_t i = 0; i < frames.size(); ++i) periodogram_->compute(frames[i].data(), &slots[i * bins]);
  }

private:
  std::int64_t size_;
  std::int64_t hop_;
  double rate_;
  std::optional<Periodogram> periodogram_;
};

} // namespace

RQL_OPERATOR(spectrum, Spectrum, rql::arguments("a, size, hop"),
             rql::summary("The power density of each frame of size records, one every hop records."))
