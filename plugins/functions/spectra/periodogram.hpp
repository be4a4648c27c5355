// The one-sided spectrum of a real frame under a window, as scipy.signal.periodogram gives without detrending.
#pragma once

#include <span>

#include "../common/fourier.hpp"

/// The periodic window whose weight k is the sum of terms[j] * cos(2 pi j k / size).
std::vector<double> cosine_window(std::size_t size, std::span<const double> terms);
std::vector<double> hann_window(std::size_t size);

/// Copies the values less their mean.
void remove_mean(std::span<const double> values, double* out);

class Periodogram {
public:
  /// A frame is as long as the window.
  Periodogram(std::vector<double> window, double rate);

  /// About how much memory one of that size holds.
  static std::uint64_t bytes(std::size_t size);

  /// Bin k is at k rate / size hertz.
  static std::size_t bins(std::size_t size) { return size / 2 + 1; }

  /// How many frames are worth gathering for one call.
  std::size_t most_frames() const { return transform_.frames_at_once(Interleaved::most_frames); }

  /// Gives the bins of each windowed frame, one frame after the other. They are scaled so that their squared magnitudes
  /// are the two-sided power density.
  void transform(std::span<const double* const> frames, Parts out);

  /// The same for the one-sided power density.
  void compute(std::span<const double* const> frames, double* densities);

private:
  Parts transform_one(const double* frame);
  void transform_halves(const double* frame);
  void transform_whole(const double* frame);
  void transform_interleaved(const double* const* frames, Interleaved& all);

  /// It includes the root of the density's scale.
  std::vector<double> window_;
  /// For an even size, exp(-2 pi i k / size) for the first half of the bins.
  ComplexArray turns_;
  ComplexArray in_, out_;
  Transform transform_;
};
