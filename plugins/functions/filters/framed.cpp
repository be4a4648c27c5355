#include "framed.hpp"

#include "../common/weighing.hpp"

Pieces::Pieces(std::span<const double> taps, std::size_t frame)
    : frame_(frame), count_((taps.size() + frame - 1) / frame), position_(frame), transform_(frame), twist_(frame),
      results_(frame), responses_(count_, results_), inputs_(count_ + frames_at_once - 1, results_),
      sums_(frames_at_once, results_) {
  const RootsOfUnity roots(4 * frame);
  const Parts twist = twist_.parts(), work = results_.parts();
  for (std::size_t k = 0; k < frame; ++k) twist.set(k, roots[k].conjugate());
  for (std::size_t piece = 0; piece < count_; ++piece) {
    for (std::size_t k = 0, tap = piece * frame; k < frame; ++k, ++tap)
      work.set(k, twist[k].scaled(tap < taps.size() ? taps[tap] / static_cast<double>(frame) : 0));
    transform_.compute(work, responses_[piece].parts());
  }
}

void Pieces::restart() {
  position_ = frame_;
  for (ComplexArray& input : inputs_)
    for (double* const part : {input.parts().re, input.parts().im}) std::fill_n(part, frame_, 0);
}

[[gnu::noinline]] void Pieces::add(const double* x, double* y, std::size_t count) {
  in_four_lanes([&] {
    std::size_t done = std::min(count, frame_ - position_);
    add_waiting(y, done);
    for (; done + (frames_at_once - 1) * frame_ < count; done += frames_at_once * frame_)
      add_frames<frames_at_once>(x + done, y + done, count - done);
    for (; done + frame_ < count; done += 2 * frame_) add_frames<2>(x + done, y + done, count - done);
    for (; done < count; done += frame_) add_frames<1>(x + done, y + done, count - done);
  });
}

/// For frames that begin with x. The last may be cut short by the count.
template <std::size_t frames>
void Pieces::add_frames(const double* x, double* y, std::size_t count) {
  const std::size_t frame = frame_;
  const Parts twist = twist_.parts(), work = results_.parts();
  std::rotate(inputs_.begin(), inputs_.end() - frames, inputs_.end());
  for (std::size_t f = 0; f < frames; ++f, x += frame) {
    for (std::size_t k = 0; k < frame; k += lane_count)
      work.set_lanes(k, Complex<Lanes>{load(x - 2 * frame + k), load(x - frame + k)} * twist.lanes_at(k));
    transform_.compute(work, inputs_[frames - 1 - f].parts());
  }
  sum_products<frames, frames_at_once / frames>();
  for (std::size_t f = 0; f < frames; ++f) {
    transform_.compute(sums_[f].parts().swapped(), work.swapped());
    position_ = 0;
    add_waiting(y + f * frame, std::min(frame, count - f * frame));
  }
}

/// Several sums at once hide the time that each addition takes.
template <std::size_t frames, std::size_t vectors>
void Pieces::sum_products() {
  const std::size_t frame = frame_, count = count_;
  places_.resize(responses_.size() + inputs_.size());
  Parts* const responses = places_.data();
  Parts* const inputs = std::ranges::transform(responses_, responses, &ComplexArray::parts).out;
  std::ranges::transform(inputs_, inputs, &ComplexArray::parts);
  for (std::size_t k = 0; k < frame; k += vectors * lane_count) {
    Complex<Lanes> sums[frames][vectors] = {};
    for (std::size_t piece = 0; piece < count; ++piece)
      for (std::size_t v = 0; v < vectors; ++v) {
        const Complex<Lanes> response = responses[piece].lanes_at(k + v * lane_count);
        for (std::size_t f = 0; f < frames; ++f)
          sums[f][v] = sums[f][v] + inputs[piece + frames - 1 - f].lanes_at(k + v * lane_count) * response;
      }
    for (std::size_t f = 0; f < frames; ++f)
      for (std::size_t v = 0; v < vectors; ++v) sums_[f].parts().set_lanes(k + v * lane_count, sums[f][v]);
  }
}

void Pieces::add_waiting(double* y, std::size_t count) {
  const Parts results = results_.parts() + position_, twist = twist_.parts() + position_;
  std::size_t k = 0;
  for (; k + lane_count <= count; k += lane_count)
    store(y + k, with_plain_nan(load(y + k) + (results.lanes_at(k) * twist.lanes_at(k).conjugate()).im));
  for (; k < count; ++k) y[k] = with_plain_nan(y[k] + (results[k] * twist[k].conjugate()).im);
  position_ += count;
}

/// A longer frame costs two more transforms, which pays only if it saves many pieces.
std::size_t FramedConvolution::longest_frame(std::size_t taps, std::size_t shortest_frame) {
  std::size_t frame = shortest_frame;
  while (taps > 3 * growth * frame) frame *= growth;
  return frame;
}

FramedConvolution::FramedConvolution(std::span<const double> taps, std::size_t shortest_frame) {
  const std::size_t longest = longest_frame(taps.size(), shortest_frame);
  for (std::size_t frame = shortest_frame; frame <= longest && frame < taps.size(); frame *= growth)
    pieces_.emplace_back(taps.first(frame == longest ? taps.size() : growth * frame).subspan(frame), frame);
  taps = taps.first(std::min(taps.size(), shortest_frame));
  if (std::ranges::all_of(taps, [](double tap) { return tap == 0; })) taps = taps.first(1);
  direct_taps_.assign(taps.rbegin(), taps.rend());
}

void FramedConvolution::filter(const double* x, double* y, std::size_t count) {
  weigh_rows(direct_taps_, x - (direct_taps_.size() - 1), 1, y, count);
  for (Pieces& each : pieces_) each.add(x, y, count);
}

void FramedConvolution::restart() {
  for (Pieces& each : pieces_) each.restart();
}
