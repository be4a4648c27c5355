// The one-sided power density of a frame under a Hann window, as scipy.signal.periodogram gives without detrending.
#pragma once

#include "transform.hpp"

class Periodogram {
public:
  Periodogram(std::size_t size, double rate);

  /// About how much memory one of that size holds.
  static std::uint64_t bytes(std::size_t size);

  /// Bin k is at k rate / size hertz.
  static std::size_t bins(std::size_t size) { return size / 2 + 1; }

  /// Two frames cost as much as one. Neither has any effect on the other's result.
  void compute(const double* frame, const double* other_frame, double* density, double* other_density);

private:
  /// It includes the root of the density's scale.
  std::vector<double> window_;
  /// For an even size, exp(-2 pi i k / size) for the first half of the bins.
  std::vector<Complex> turns_;
  std::vector<Complex> in_;
  std::vector<Complex> out_;
  Transform transform_;
};
