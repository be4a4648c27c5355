// fir_by_fft(x, taps, frame): what fir gives, up to rounding, by Fourier transforms.
#include <bit>

#include "convolution.hpp"
#include "framed.hpp"

namespace {

class FramedFilter {
public:
  explicit FramedFilter(rql::Settings settings)
      : taps_(settings.list(0).begin(), settings.list(0).end()), frame_(checked_frame(settings)),
        input_(taps_.size(), 2 * FramedConvolution::longest_frame(taps_.size(), frame_)) {
    settings.will_hold(FramedConvolution::bytes(taps_.size(), frame_));
    // A result depends on the transforms of frames that begin among the values with a tap. Each reads two before it.
    const auto longest = static_cast<std::int64_t>(FramedConvolution::longest_frame(taps_.size(), frame_));
    settings.state({.memory = std::ssize(taps_) + 2 * longest, .frame = longest});
  }

  void start() { convolution_.emplace(std::exchange(taps_, {}), frame_); }

  void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    convolution_->filter(input_.append(in, out.valid()), out.data(), in.size());
  }

private:
  static std::size_t checked_frame(rql::Settings settings) {
    const std::int64_t frame = settings.whole(1);
    if (frame < 16 || frame > 1 << 16 || !std::has_single_bit(static_cast<std::uint64_t>(frame)))
      settings.refuse(1, rql::format("the frame must be a power of 2 from 16 to 65536, not {}", frame));
    return static_cast<std::size_t>(frame);
  }

  /// Until it starts.
  std::vector<double> taps_;
  std::size_t frame_;
  FilterInput input_;
  std::optional<FramedConvolution> convolution_;
};

} // namespace

RQL_RECURRENCE(fir_by_fft, FramedFilter, rql::arguments("x, taps, frame"),
               rql::summary("For passes: a filter of finite response, by Fourier transforms of frames."))
