// The library takes time in proportion to the prime factors of the size. If one is large, Bluestein's method is used:
// since 2jk = j² + k² - (k - j)², a transform is a convolution with the chirp exp(i pi k² / size), between two products
// with its conjugate. A convolution can be padded to a size that suits the library, and done with two transforms.
#include "transform.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

namespace {

constexpr std::size_t largest_direct_factor = 31;

std::size_t library_size(std::size_t size) {
  std::size_t rest = size;
  for (std::size_t factor = 2; factor <= largest_direct_factor; ++factor)
    while (rest % factor == 0) rest /= factor;
  return rest == 1 ? size : std::bit_ceil(2 * size - 1);
}

} // namespace

std::uint64_t Transform::bytes(std::size_t size) {
  const std::size_t padded = library_size(size);
  return (padded == size ? size : size + 4 * padded) * sizeof(Complex);
}

Transform::Transform(std::size_t size) : library_(library_size(size), false) {
  const std::size_t padded = library_size(size);
  if (padded == size) return;
  for (auto* const each : {&chirp_spectrum_, &padded_, &product_}) each->resize(padded);
  for (std::size_t k = 0; k < size; ++k) {
    const double angle = std::numbers::pi * static_cast<double>(k * k % (2 * size)) / static_cast<double>(size);
    chirp_.emplace_back(std::cos(angle), -std::sin(angle));
    padded_[k] = padded_[(padded - k) % padded] = std::conj(chirp_[k]) * Pair(1 / static_cast<double>(padded));
  }
  library_.transform(padded_.data(), chirp_spectrum_.data());
}

void Transform::compute(const Complex* in, Complex* out) {
  if (chirp_.empty()) return library_.transform(in, out);
  const std::size_t size = chirp_.size();
  for (std::size_t k = 0; k < padded_.size(); ++k) padded_[k] = k < size ? in[k] * chirp_[k] : Complex();
  library_.transform(padded_.data(), product_.data());
  // Between two conjugations, a forward transform is an inverse one.
  for (std::size_t k = 0; k < product_.size(); ++k) product_[k] = std::conj(product_[k] * chirp_spectrum_[k]);
  library_.transform(product_.data(), padded_.data());
  for (std::size_t k = 0; k < size; ++k) out[k] = std::conj(padded_[k]) * chirp_[k];
}
