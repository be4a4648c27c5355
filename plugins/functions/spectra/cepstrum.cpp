// mel and dct, the two steps from a spectrum to its cepstrum. Each works along the axis of every channel.
#include <rql/limits.hpp>

#include "../common/fourier.hpp"
#include "../common/matrix.hpp"
#include "../common/settings.hpp"

namespace {

portable::Quad to_mel(portable::Quad hertz) { return 2595 * portable::log10(1 + hertz / 700); }
double from_mel(portable::Quad mel) { return portable::rounded(700 * (portable::pow(10, mel / 2595) - 1)); }

class Mel : public MatrixProduct {
public:
  explicit Mel(rql::Settings settings) : axis_(settings.operand_axis().value_or(rql::SlotAxis{})) {
    const std::int64_t bands = settings.whole(0);
    const double low = hertz(settings, 1), high = hertz(settings, 2);
    if (axis_.unit != "Hz" || !axis_.positions.empty() || axis_.step <= 0)
      settings.refuse("'mel' needs a spectrum\nwrite mel(spectrum(a, size, hop), bands, low, high)");
    if (bands < 1 || bands > rql::limits::fields)
      settings.refuse(0, rql::format("there must be from 1 to {} bands, not {}", rql::limits::fields, bands));
    set_shape(settings, axis_.channels, bands);
    if (low < 0) settings.refuse(1, "the lowest frequency must not be negative");
    if (high <= low) settings.refuse(2, "the highest frequency must be above the lowest");
    if (high > axis_.position(length_))
      settings.refuse(2, rql::format("the spectrum ends at {} Hz", axis_.position(length_ - 1)));

    edges_.push_back(low);
    const portable::Quad lowest = to_mel(low), span = to_mel(high) - lowest;
    for (std::int64_t edge = 1; edge <= bands; ++edge) edges_.push_back(from_mel(lowest + span * edge / (bands + 1)));
    edges_.push_back(high);
    settings.state_axis(
        {.unit = "Hz", .positions = {edges_.begin() + 1, edges_.end() - 1}, .channels = axis_.channels});
    settings.will_hold(2 * length_ * sizeof(double) + edges_.size() * sizeof(MatrixRow));
  }

  void start() {
    std::size_t first = 0;
    for (auto edge = edges_.begin(); edge + 2 != edges_.end(); ++edge) {
      const double low = edge[0], peak = edge[1], high = edge[2];
      while (first < length_ && axis_.position(first) <= low) ++first;
      MatrixRow& row = rows_.emplace_back(MatrixRow{first});
      for (std::size_t bin = first; bin < length_ && axis_.position(bin) < high; ++bin) {
        const double at = axis_.position(bin);
        row.weights.push_back(at < peak ? (at - low) / (peak - low) : (high - at) / (high - peak));
      }
    }
  }

private:
  rql::SlotAxis axis_;
  std::vector<double> edges_;
};

class Dct : public MatrixProduct {
public:
  explicit Dct(rql::Settings settings) : count_(settings.whole(0)) {
    const rql::SlotAxis axis = settings.operand_axis().value_or(rql::SlotAxis{});
    const std::int64_t channels = axis.channels;
    if (count_ < 1 || count_ > settings.width() / channels)
      settings.refuse(0, rql::format("the count must be from 1 to {}, the slots of a channel, not {}",
                                     settings.width() / channels, count_));
    set_shape(settings, channels, count_);
    settings.state_axis({.channels = channels});
    settings.will_hold(count_ * length_ * sizeof(double));
    std::vector<std::string> names;
    for (std::int64_t slot = 0; slot < channels * count_; ++slot)
      names.push_back(channels == 1 ? rql::format("c{}", slot)
                                    : rql::format("c{}_{}", slot % count_, axis.channel_name(slot / count_)));
    settings.name_slots(names);
  }

  void start() {
    const RootsOfUnity roots(4 * length_);
    for (std::size_t k = 0; std::cmp_less(k, count_); ++k) {
      const double scale = std::sqrt((k == 0 ? 1.0 : 2.0) / static_cast<double>(length_));
      MatrixRow& row = rows_.emplace_back();
      for (std::size_t n = 0; n < length_; ++n)
        row.weights.push_back(scale * roots[k * (2 * n + 1) % (4 * length_)].re);
    }
  }

private:
  std::int64_t count_;
};

} // namespace

RQL_OPERATOR(mel, Mel, rql::arguments("s, bands, low, high"),
             rql::summary("The sums of a spectrum under triangles that are evenly spaced in pitch."))
RQL_OPERATOR(dct, Dct, rql::arguments("s, count"),
             rql::summary("The first terms of the orthonormal cosine transform along the axis."))
