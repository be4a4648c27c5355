#include "periodogram.hpp"

#include <functional>

namespace {

using rql::detail::at_full_speed;

/// A real frame of even size is transformed as half as many complex numbers.
std::size_t complex_size(std::size_t size) { return size % 2 == 0 ? size / 2 : size; }

Complex<Lanes> reversed(Complex<Lanes> z) {
  return {__builtin_shufflevector(z.re, z.re, 3, 2, 1, 0), __builtin_shufflevector(z.im, z.im, 3, 2, 1, 0)};
}

/// Bin k of a real frame and the conjugate of bin n - k, each at twice its size, from the same bins of its halves.
template <class Number, class Turn>
std::array<Complex<Number>, 2> untangled(Complex<Number> z, Complex<Number> mirrored, Complex<Turn> turn) {
  const Complex<Number> even = z + mirrored.conjugate();
  const Complex<Number> odd = (z - mirrored.conjugate()).over_i() * turn;
  return {even + odd, even - odd};
}

void untangle(Parts z, Parts turns, Parts bins, std::size_t n) {
  z.set(n, z[0]);
  std::size_t k = 0;
  for (; k + lane_count <= n / 2; k += lane_count) {
    const std::size_t mirror = n - k - (lane_count - 1);
    const auto [low, high] = untangled(z.lanes_at(k), reversed(z.lanes_at(mirror)), turns.lanes_at(k));
    bins.set_lanes(k, low);
    bins.set_lanes(mirror, reversed(high.conjugate()));
  }
  for (; k <= n / 2; ++k) {
    const auto [low, high] = untangled(z[k], z[n - k], turns[k]);
    bins.set(k, low);
    bins.set(n - k, high.conjugate());
  }
}

/// The same for frames side by side, whose bins become the points.
template <class Vector>
void untangle(Interleaved& all, Parts turns, std::size_t n) {
  const std::size_t frames = all.frames();
  const Parts z = all.points(), bins = all.spare();
  for (std::size_t k = 0; k <= n / 2; ++k) {
    const Complex<double> turn = turns[k];
    const std::size_t at = k * frames, mirror = (n - k) * frames;
    for (std::size_t f = 0; f < frames; f += lanes_in<Vector>) {
      const auto [low, high] =
          untangled(z.lanes_at<Vector>(at + f), z.lanes_at<Vector>((k != 0 ? mirror : 0) + f), turn);
      bins.set_lanes(at + f, low);
      bins.set_lanes(mirror + f, high.conjugate());
    }
  }
  all.advance();
}

/// Each bin counts twice, for its negative frequency too.
[[gnu::noinline]] void one_sided_power(Parts z, std::size_t count, double* power) {
  at_full_speed([=] {
    for (std::size_t k = 0; k < count; ++k) power[k] = with_plain_nan(2 * (z.re[k] * z.re[k] + z.im[k] * z.im[k]));
  });
}

/// Taking off one of the values first loses nothing to a large offset, and leaves a constant at exactly 0.
void centre(std::span<const double> values, double* out) {
  const double pivot = values[0];
  Lanes sums{};
  std::size_t i = 0;
  for (; i + lane_count <= values.size(); i += lane_count) sums += load(&values[i]) - pivot;
  double sum = sums[0] + sums[1] + sums[2] + sums[3];
  for (; i < values.size(); ++i) sum += values[i] - pivot;
  const double mean = sum / static_cast<double>(values.size());
  for (i = 0; i < values.size(); ++i) out[i] = values[i] - pivot - mean;
}

} // namespace

[[gnu::noinline]] void remove_mean(std::span<const double> values, double* out) {
  in_four_lanes([=] { centre(values, out); });
}

std::vector<double> cosine_window(std::size_t size, std::span<const double> terms) {
  if (size == 1) return {1};
  const RootsOfUnity roots(size);
  std::vector<double> window(size, terms[0]);
  for (std::size_t k = 0; k <= size / 2; ++k) {
    for (std::size_t j = 1; j < terms.size(); ++j) window[k] += terms[j] * roots[j * k % size].re;
    if (k != 0) window[size - k] = window[k];
  }
  return window;
}

std::vector<double> hann_window(std::size_t size) { return cosine_window(size, std::array{0.5, -0.5}); }

std::uint64_t Periodogram::bytes(std::size_t size) {
  return Transform::bytes(complex_size(size)) + 4 * complex_size(size) * sizeof(Complex<double>);
}

Periodogram::Periodogram(std::vector<double> window, double rate)
    : window_(std::move(window)), turns_(window_.size() / 4), in_(complex_size(window_.size())), out_(in_),
      transform_(complex_size(window_.size()), (window_.size() + 1) / 2) {
  const std::size_t size = window_.size();
  double energy = 0;
  for (const double weight : window_) energy += weight * weight;
  const double scale = std::sqrt(rate * energy) * (size % 2 == 0 ? 2 : 1);
  for (double& weight : window_) weight /= scale;
  if (size % 2 != 0) return;
  const RootsOfUnity roots(size);
  for (std::size_t k = 0; k <= size / 4; ++k) turns_.parts().set(k, roots[k]);
}

/// The bins last until the next call.
Parts Periodogram::transform_one(const double* frame) {
  if (window_.size() % 2 != 0) {
    at_full_speed([&] { transform_whole(frame); });
    return out_.parts();
  }
  at_full_speed([&] { transform_halves(frame); });
  return in_.parts();
}

/// The even values go in as real parts and the odd ones as imaginary parts. The transform of either is symmetric, so
/// bins k and n - k tell them apart again.
void Periodogram::transform_halves(const double* frame) {
  const std::size_t n = window_.size() / 2;
  const double* const window = window_.data();
  const Parts in = in_.parts();
  for (std::size_t k = 0; k < n; ++k) in.set(k, {frame[2 * k] * window[2 * k], frame[2 * k + 1] * window[2 * k + 1]});
  transform_.compute(in, out_.parts());
  untangle(out_.parts(), turns_.parts(), in, n);
}

void Periodogram::transform_whole(const double* frame) {
  std::transform(window_.begin(), window_.end(), frame, in_.parts().re, std::multiplies());
  transform_.compute(in_.parts(), out_.parts());
}

void Periodogram::transform_interleaved(const double* const* frames, Interleaved& all) {
  const std::size_t size = window_.size();
  const double* const window = window_.data();
  in_four_lanes([&] {
    const auto windowed = [=](std::size_t f, std::size_t k) { return load(frames[f] + k) * load(window + k); };
    if (size % 2 != 0)
      return all.gather(size, [=](std::size_t f, std::size_t k) { return Complex<Lanes>{windowed(f, k), Lanes{}}; });
    all.gather(size / 2, [=](std::size_t f, std::size_t k) {
      const Lanes a = windowed(f, 2 * k), b = windowed(f, 2 * k + lane_count);
      return Complex<Lanes>{__builtin_shufflevector(a, b, 0, 2, 4, 6), __builtin_shufflevector(a, b, 1, 3, 5, 7)};
    });
  });
  transform_.compute(all);
  if (size % 2 == 0)
    in_widest_lanes([&]<class Vector>() { untangle<Vector>(all, turns_.parts(), size / 2); }, all.frames());
}

[[gnu::noinline]] void Periodogram::transform(std::span<const double* const> frames, Parts out) {
  const std::size_t width = bins(window_.size());
  for (std::size_t count = 0; !frames.empty(); frames = frames.subspan(count), out = out + count * width) {
    count = transform_.frames_at_once(frames.size());
    if (count == 1) {
      const Parts z = transform_one(frames[0]);
      std::copy_n(z.re, width, out.re), std::copy_n(z.im, width, out.im);
    } else {
      Interleaved all(count);
      transform_interleaved(frames.data(), all);
      in_four_lanes([&] { all.scatter(width, [=](std::size_t f) { return out + f * width; }); });
    }
  }
}

[[gnu::noinline]] void Periodogram::compute(std::span<const double* const> frames, double* densities) {
  const std::size_t width = bins(window_.size());
  for (std::size_t count = 0; !frames.empty(); frames = frames.subspan(count)) {
    count = transform_.frames_at_once(frames.size());
    if (count == 1) {
      one_sided_power(transform_one(frames[0]), width, densities);
    } else {
      Interleaved all(count);
      transform_interleaved(frames.data(), all);
      one_sided_power(all.points(), width * count, all.spare().re);
      in_four_lanes([=, power = all.spare().re] { transpose(power, count, densities, width, width, count); });
    }
    // The bins at 0 and at half the rate have no negative frequency.
    for (std::size_t f = 0; f < count; ++f, densities += width) {
      densities[0] /= 2;
      if (window_.size() % 2 == 0) densities[width - 1] /= 2;
    }
  }
}
