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
template <class Number>
std::array<Complex<Number>, 2> untangled(Complex<Number> z, Complex<Number> mirrored, Complex<Number> turn) {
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

} // namespace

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

Parts Periodogram::transform(const double* frame) {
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

void Periodogram::compute(const double* frame, double* density) {
  const Parts z = transform(frame);
  const std::size_t count = bins(window_.size());
  at_full_speed([=] {
    for (std::size_t k = 0; k < count; ++k) density[k] = with_plain_nan(2 * (z.re[k] * z.re[k] + z.im[k] * z.im[k]));
  });
  // Each bin counts twice, for its negative frequency too. Those at 0 and at half the rate have none.
  density[0] /= 2;
  if (window_.size() % 2 == 0) density[count - 1] /= 2;
}
