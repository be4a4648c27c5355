// fir_by_fft(x, taps, frame): what fir gives, up to rounding, in time that grows with the logarithm of the taps.
//
// A transform needs a whole frame of input, but a result must not wait for later values. So the first `frame` taps are
// applied directly. The later ones meet only values that are at least a frame old, and their share of a whole frame of
// results can be computed when that frame begins. The older the values, the longer the frames can be:
//
//     taps      0 to 31      32 to 255          256 to 2047         2048 on
//     method    directly     7 pieces of 32     7 pieces of 256     pieces of 2048
//
// Frames are counted from the first row, so the bits do not depend on how the rows are cut into batches.
#include <bit>

#include "../common/fourier.hpp"
#include "convolution.hpp"

namespace {

/// The taps from `frame` on, in pieces of that length.
///
/// A piece and two frames of input give one frame of results, as the second half of a product of polynomials modulo
/// t^(2 frame) + 1: what wraps round spoils only the first half. That product is determined by the one modulo
/// t^frame - i, where coefficients k and frame + k are the two parts of one complex number. Multiplying coefficient k
/// by exp(i pi k / (2 frame)) makes it a cyclic convolution, which a transform of `frame` points turns into products.
class Pieces {
public:
  Pieces(std::span<const double> taps, std::size_t frame)
      : frame_(frame), count_((taps.size() + frame - 1) / frame), transform_(frame), twist_(frame), work_(frame),
        results_(frame), responses_(count_, work_), inputs_(count_, work_) {
    const RootsOfUnity roots(4 * frame);
    for (std::size_t k = 0; k < frame; ++k) twist_.parts().set(k, roots[k].conjugate());
    for (std::size_t piece = 0; piece < count_; ++piece) {
      for (std::size_t k = 0, tap = piece * frame; k < frame; ++k, ++tap)
        work_.parts().set(k, twist_.parts()[k].scaled(tap < taps.size() ? taps[tap] / static_cast<double>(frame) : 0));
      transform_.compute(work_.parts(), responses_[piece].parts());
    }
  }

  /// Adds their share to the results for the next values. Two frames of earlier values lie before those.
  void add(const double* x, double* y, std::size_t count) {
    while (count > 0) {
      if (position_ == 0) begin_frame(x);
      const std::size_t part = std::min(count, frame_ - position_);
      const double* const share = results_.parts().im + position_;
      for (std::size_t i = 0; i < part; ++i) y[i] += share[i];
      position_ = (position_ + part) & (frame_ - 1);
      x += part, y += part, count -= part;
    }
  }

private:
  void begin_frame(const double* x) {
    const std::size_t frame = frame_;
    const Parts twist = twist_.parts(), work = work_.parts(), results = results_.parts();
    for (std::size_t k = 0; k < frame; k += lane_count)
      work.set_lanes(k, Complex<Lanes>{load(x - 2 * frame + k), load(x - frame + k)} * twist.lanes_at(k));
    std::rotate(inputs_.begin(), inputs_.end() - 1, inputs_.end());
    transform_.compute(work, inputs_[0].parts());

    // Several sums at once hide the time that each addition takes.
    for (std::size_t k = 0; k < frame; k += vectors_at_once * lane_count) {
      Complex<Lanes> sums[vectors_at_once] = {};
      for (std::size_t piece = 0; piece < count_; ++piece) {
        const Parts input = inputs_[piece].parts() + k, response = responses_[piece].parts() + k;
        for (std::size_t v = 0; v < vectors_at_once; ++v)
          sums[v] = sums[v] + input.lanes_at(v * lane_count) * response.lanes_at(v * lane_count);
      }
      for (std::size_t v = 0; v < vectors_at_once; ++v) work.set_lanes(k + v * lane_count, sums[v]);
    }

    transform_.compute(work.swapped(), results.swapped());
    for (std::size_t k = 0; k < frame; k += lane_count)
      store(results.im + k, with_plain_nan((results.lanes_at(k) * twist.lanes_at(k).conjugate()).im));
  }

  static constexpr std::size_t vectors_at_once = 4;

  std::size_t frame_;
  std::size_t count_;
  std::size_t position_ = 0;
  Transform transform_;
  ComplexArray twist_, work_;
  /// The imaginary parts are the share of this frame's results.
  ComplexArray results_;
  /// The transform of each piece, and of the two frames that it meets now.
  std::vector<ComplexArray> responses_, inputs_;
};

class FramedConvolution {
public:
  explicit FramedConvolution(rql::Settings settings) : taps_(settings.list(0).begin(), settings.list(0).end()) {
    const std::int64_t shortest = settings.whole(1);
    if (shortest < 16 || shortest > 1 << 16 || !std::has_single_bit(static_cast<std::uint64_t>(shortest)))
      settings.refuse(1, rql::format("the frame must be a power of 2 from 16 to 65536, not {}", shortest));
    // A longer frame costs two more transforms, which pays only if it saves many pieces.
    frames_ = {static_cast<std::size_t>(shortest)};
    while (taps_.size() > 3 * growth * frames_.back()) frames_.push_back(growth * frames_.back());
    settings.will_hold((5 * taps_.size() + 16 * frames_.back()) * sizeof(double));
  }

  void start() {
    const std::span<const double> taps = taps_;
    for (const std::size_t frame : frames_)
      if (frame < taps.size())
        pieces_.emplace_back(taps.first(frame == frames_.back() ? taps.size() : growth * frame).subspan(frame), frame);
    input_.emplace(taps.size(), 2 * frames_.back());
    taps_.resize(std::min(taps.size(), frames_[0]));
    if (std::ranges::all_of(taps_, [](double tap) { return tap == 0; })) taps_.resize(1);
    std::ranges::reverse(taps_);
  }

  void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    const double* const x = input_->append(in, out.valid());
    weigh_rows(taps_, [oldest = x - (taps_.size() - 1)](std::size_t k) { return oldest + k; }, out.data(), in.size());
    for (Pieces& each : pieces_) each.add(x, out.data(), in.size());
  }

private:
  static constexpr std::size_t growth = 8;

  /// Once started, only those that are applied directly, that of the oldest value first.
  std::vector<double> taps_;
  std::vector<std::size_t> frames_;
  std::vector<Pieces> pieces_;
  std::optional<FilterInput> input_;
};

} // namespace

RQL_RECURRENCE(fir_by_fft, FramedConvolution, rql::arguments("x, taps, frame"),
               rql::summary("For passes: a filter of finite response, by Fourier transforms of frames."))
