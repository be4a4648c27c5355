#include "framed.hpp"

#include "../common/weighing.hpp"

Pieces::Pieces(std::span<const double> taps, std::size_t frame)
    : frame_(frame), count_((taps.size() + frame - 1) / frame), spacing_(frame + 8), position_(frame),
      transform_(frame), twist_(frame), results_(frame), responses_(count_ * spacing_),
      inputs_((count_ + frames_at_once - 1) * spacing_), sums_(frames_at_once * spacing_),
      ring_(2 * (count_ + frames_at_once - 1)) {
  for (std::size_t k = 0; k < ring_.size(); ++k) ring_[k] = k % (ring_.size() / 2) * spacing_;
  const RootsOfUnity roots(4 * frame);
  const Parts twist = twist_.parts(), work = results_.parts();
  for (std::size_t k = 0; k < frame; ++k) twist.set(k, roots[k].conjugate());
  for (std::size_t piece = 0; piece < count_; ++piece) {
    for (std::size_t k = 0, tap = piece * frame; k < frame; ++k, ++tap)
      work.set(k, twist[k].scaled(tap < taps.size() ? taps[tap] / static_cast<double>(frame) : 0));
    transform_.compute(work, responses_.parts() + piece * spacing_);
  }
}

void Pieces::restart() {
  position_ = frame_;
  for (double* const part : {inputs_.parts().re, inputs_.parts().im}) std::fill_n(part, ring_.size() / 2 * spacing_, 0);
}

[[gnu::noinline]] void Pieces::add(const double* x, double* y, std::size_t count) {
  in_four_lanes([&] {
    std::size_t done = std::min(count, frame_ - position_);
    add_waiting(results_.parts(), y, done);
    for (std::size_t frames = frames_at_once; done < count; done += frames * frame_) {
      while (done + (frames - 1) * frame_ >= count) frames /= 2;
      add_frames(frames, x + done, y + done, count - done);
    }
  });
}

/// For frames that begin with x. The last may be cut short by the count.
void Pieces::add_frames(std::size_t frames, const double* x, double* y, std::size_t count) {
  newest_ += (newest_ < frames ? ring_.size() / 2 : 0) - frames;
  transform_inputs(frames, x);
  sum_products(frames);
  const Parts last = results_.parts();
  const auto sum = [first = sums_.parts(), spacing = spacing_](std::size_t f) { return first + f * spacing; };
  const bool is_interleaved = transform_.frames_at_once(frames) == frames_at_once;
  const auto results = [=](std::size_t f) { return is_interleaved && f + 1 < frames_at_once ? sum(f) : last; };
  if (is_interleaved) {
    Interleaved all(frames_at_once);
    all.gather(frame_, [=](std::size_t f, std::size_t k) { return sum(f).swapped().lanes_at(k); });
    transform_.compute(all);
    all.scatter(frame_, [=](std::size_t f) { return results(f).swapped(); });
  }
  for (std::size_t f = 0; f < frames; ++f) {
    if (!is_interleaved) transform_.compute(sum(f).swapped(), last.swapped());
    position_ = 0;
    add_waiting(results(f), y + f * frame_, std::min(frame_, count - f * frame_));
  }
}

void Pieces::transform_inputs(std::size_t frames, const double* x) {
  const std::size_t frame = frame_;
  const Parts twist = twist_.parts(), work = results_.parts();
  const auto twisted = [=](std::size_t f, std::size_t k) {
    const double* const start = x + f * frame + k;
    return Complex<Lanes>{load(start - 2 * frame), load(start - frame)} * twist.lanes_at(k);
  };
  const auto place = [&](std::size_t f) { return inputs_.parts() + ring_[newest_ + frames - 1 - f]; };
  if (transform_.frames_at_once(frames) == frames_at_once) {
    Interleaved all(frames_at_once);
    all.gather(frame, twisted);
    transform_.compute(all);
    return all.scatter(frame, place);
  }
  for (std::size_t f = 0; f < frames; ++f) {
    for (std::size_t k = 0; k < frame; k += lane_count) work.set_lanes(k, twisted(f, k));
    transform_.compute(work, place(f));
  }
}

[[gnu::noinline]] void Pieces::sum_products(std::size_t frames) {
  in_widest_lanes(
      [&]<class Vector>() {
        if (frames == frames_at_once) return sum_products_in<Vector, frames_at_once>();
        frames == 2 ? sum_products_in<Vector, 2>() : sum_products_in<Vector, 1>();
      },
      frame_ / frames_at_once);
}

/// Several sums at once hide the time that each addition takes.
template <class Vector, std::size_t frames>
void Pieces::sum_products_in() {
  constexpr std::size_t lanes = lanes_in<Vector>, vectors = frames_at_once / frames;
  const std::size_t frame = frame_, count = count_, spacing = spacing_;
  const Parts responses = responses_.parts(), inputs = inputs_.parts(), results = sums_.parts();
  const std::size_t* const ring = &ring_[newest_];
  for (std::size_t k = 0; k < frame; k += vectors * lanes) {
    Complex<Vector> sums[frames][vectors] = {};
    for (std::size_t piece = 0; piece < count; ++piece)
      for (std::size_t v = 0; v < vectors; ++v) {
        const Complex<Vector> response = responses.lanes_at<Vector>(piece * spacing + k + v * lanes);
        for (std::size_t f = 0; f < frames; ++f)
          sums[f][v] = sums[f][v] + inputs.lanes_at<Vector>(ring[piece + frames - 1 - f] + k + v * lanes) * response;
      }
    for (std::size_t f = 0; f < frames; ++f)
      for (std::size_t v = 0; v < vectors; ++v) results.set_lanes(f * spacing + k + v * lanes, sums[f][v]);
  }
}

void Pieces::add_waiting(Parts all, double* y, std::size_t count) {
  const Parts results = all + position_, twist = twist_.parts() + position_;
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
