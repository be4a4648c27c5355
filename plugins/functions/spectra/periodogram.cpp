#include "periodogram.hpp"

#include <numbers>

#include "../common/lanes.hpp"

namespace {

/// A real frame of even size is transformed as half as many complex numbers.
std::size_t complex_size(std::size_t size) { return size % 2 == 0 ? size / 2 : size; }

Pair squared_magnitude(const Complex& z) { return z.real() * z.real() + z.imag() * z.imag(); }

} // namespace

std::uint64_t Periodogram::bytes(std::size_t size) {
  return Transform::bytes(complex_size(size)) + 3 * complex_size(size) * sizeof(Complex);
}

Periodogram::Periodogram(std::size_t size, double rate)
    : window_(size), in_(complex_size(size)), out_(in_.size()), transform_(in_.size()) {
  double energy = 0;
  for (std::size_t k = 0; k < size; ++k) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(size);
    window_[k] = size == 1 ? 1 : (1 - std::cos(angle)) / 2;
    energy += window_[k] * window_[k];
    if (size % 2 == 0 && k <= size / 4) turns_.emplace_back(std::cos(angle), -std::sin(angle));
  }
  for (double& weight : window_) weight /= std::sqrt(rate * energy);
}

void Periodogram::compute(const double* frame, const double* other_frame, double* density, double* other_density) {
  const auto windowed = [&](std::size_t k) { return Pair(frame[k], other_frame[k]) * window_[k]; };
  const auto put = [&](std::size_t bin, Pair power) {
    const Pair::Both both = with_plain_nan(power.both);
    density[bin] = both[0];
    other_density[bin] = both[1];
  };
  const std::size_t n = in_.size();

  // Each bin but those at 0 and at half the rate also stands for its negative frequency, and so counts twice.
  if (turns_.empty()) {
    for (std::size_t k = 0; k < n; ++k) in_[k] = Complex(windowed(k), 0.0);
    transform_.compute(in_.data(), out_.data());
    for (std::size_t k = 0; k < bins(n); ++k) put(k, squared_magnitude(out_[k]) * (k == 0 ? 1.0 : 2.0));
    return;
  }

  // The even values go in as real parts and the odd ones as imaginary parts. The transform of either is symmetric, so
  // bins k and n - k tell them apart again, each at twice its size.
  for (std::size_t k = 0; k < n; ++k) in_[k] = Complex(windowed(2 * k), windowed(2 * k + 1));
  transform_.compute(in_.data(), out_.data());
  for (std::size_t k = 0; k < turns_.size(); ++k) {
    const Complex z = out_[k];
    const Complex mirrored = out_[k == 0 ? 0 : n - k];
    const Complex even(z.real() + mirrored.real(), z.imag() - mirrored.imag());
    const Complex odd = turns_[k] * Complex(z.imag() + mirrored.imag(), mirrored.real() - z.real());
    const double share = k == 0 ? 0.25 : 0.5;
    put(k, squared_magnitude(even + odd) * share);
    put(n - k, squared_magnitude(even - odd) * share);
  }
}
