// A long filter of finite response, in time that grows with the logarithm of its taps.
//
// A transform needs a whole frame of input, but a result must not wait for later values. So the first `frame` taps are
// applied directly. The later ones meet only values that are at least a frame old, and their share of a whole frame of
// results can be computed when that frame begins. The older the values, the longer the frames can be:
//
//     taps      0 to 31      32 to 255          256 to 2047         2048 on
//     method    directly     7 pieces of 32     7 pieces of 256     pieces of 2048
//
// Frames are counted from the first row, so the bits do not depend on how the rows are cut into batches.
#pragma once

#include <span>

#include "../common/fourier.hpp"

/// The taps from `frame` on, in pieces of that length.
///
/// A piece and two frames of input give one frame of results, as the second half of a product of polynomials modulo
/// t^(2 frame) + 1: what wraps round spoils only the first half. That product is determined by the one modulo
/// t^frame - i, where coefficients k and frame + k are the two parts of one complex number. Multiplying coefficient k
/// by exp(i pi k / (2 frame)) makes it a cyclic convolution, which a transform of `frame` points turns into products.
class Pieces {
public:
  Pieces(std::span<const double> taps, std::size_t frame);

  /// Adds their share to the results for the next values. Two frames of earlier values lie before those.
  void add(const double* x, double* y, std::size_t count);
  void restart();

private:
  /// Long responses do not fit the nearest cache, so each is fetched once for so many frames, if the batch has them.
  static constexpr std::size_t frames_at_once = 4;

  void add_frames(std::size_t frames, const double* x, double* y, std::size_t count);
  void transform_inputs(std::size_t frames, const double* x);
  void sum_products(std::size_t frames);
  template <class Vector, std::size_t frames>
  void sum_products_in();
  void add_waiting(Parts results, double* y, std::size_t count);

  std::size_t frame_;
  std::size_t count_;
  /// From one transform to the next in an array. The extra cache line spreads them over the cache.
  std::size_t spacing_;
  /// How many results of the last frame have been given.
  std::size_t position_;
  Transform transform_;
  ComplexArray twist_;
  /// The last frame's results, still twisted.
  ComplexArray results_;
  /// The transforms of the pieces; of the inputs of the latest frames, in a ring; and of the results of those in hand.
  ComplexArray responses_, inputs_, sums_;
  /// Where each of the inputs begins, twice round the ring. They get older from `newest_` on.
  std::vector<std::size_t> ring_;
  std::size_t newest_ = 0;
};

class FramedConvolution {
public:
  /// Fewer are applied more quickly without transforms.
  static constexpr std::size_t least_taps = 160;

  /// The first tap is that of the newest value. The frame is a power of 2, and at least 16.
  explicit FramedConvolution(std::span<const double> taps, std::size_t shortest_frame = 32);

  static std::size_t longest_frame(std::size_t taps, std::size_t shortest_frame = 32);
  static std::size_t bytes(std::size_t taps, std::size_t shortest_frame = 32) {
    return (5 * taps + 28 * longest_frame(taps, shortest_frame)) * sizeof(double);
  }

  /// The values are finite, and go on from those of the last call. Two of the longest frames lie before them.
  void filter(const double* x, double* y, std::size_t count);
  /// Results are then right once the values that they read have come, or if the earlier ones are all 0.
  void restart();

private:
  static constexpr std::size_t growth = 8;

  /// That of the oldest value first.
  std::vector<double> direct_taps_;
  std::vector<Pieces> pieces_;
};
