// The discrete Fourier transform, for any size in time proportional to size log(size).
//
// The method is Stockham's. A size with the factors r1 r2 ... takes a stage for each, from one array into another, and
// ends in order. A stage of radix r finds `stride` interleaved transforms of r * count points, and splits each into r:
//
//     a[j] = x[q + stride * (p + count * j)]                                    for q < stride, p < count, j < r
//     y[q + stride * (r * p + j)] = (transform of a)[j] * exp(-2 pi i p j / (r * count))
//
// Real and imaginary parts lie in separate arrays, and the lanes of a vector are neighbouring butterflies. Each lane is
// rounded as a lone number would be, so the bits are the same on every instruction set.
//
// The early stages have too few interleaved transforms to fill a vector, and must shuffle their numbers. Several frames
// that are Interleaved only multiply every stride, so that no stage need do that. Each frame gets the bits that it
// would get alone, so it does not matter how many a batch happens to have.
//
// A large prime factor would make a stage slow, so Bluestein's method is used then. Since 2jk = j² + k² - (k - j)², a
// transform is a convolution with the chirp exp(i pi k² / size), between two products with its conjugate. A convolution
// can be padded to a size with small factors, and done with two transforms.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "../../common/portable_math.hpp"
#include "lanes.hpp"

/// Unlike std::complex it may hold vectors, and its product makes no provision for infinities.
template <class Number>
struct Complex {
  Number re, im;

  Complex operator+(Complex other) const { return {re + other.re, im + other.im}; }
  Complex operator-(Complex other) const { return {re - other.re, im - other.im}; }
  template <class Other>
  Complex operator*(Complex<Other> other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  Complex scaled(double factor) const { return {re * factor, im * factor}; }
  Complex conjugate() const { return {re, -im}; }
  Complex over_i() const { return {im, -re}; }
};

/// Complex numbers whose parts lie in two arrays.
struct Parts {
  double* re;
  double* im;

  Parts operator+(std::size_t count) const { return {re + count, im + count}; }
  /// Between two of these, a transform is the inverse one, but for a factor of its size.
  Parts swapped() const { return {im, re}; }

  Complex<double> operator[](std::size_t i) const { return {re[i], im[i]}; }
  void set(std::size_t i, Complex<double> z) const { re[i] = z.re, im[i] = z.im; }
  template <class Vector = Lanes>
  Complex<Vector> lanes_at(std::size_t i) const {
    return {load<Vector>(re + i), load<Vector>(im + i)};
  }
  template <class Vector>
  void set_lanes(std::size_t i, Complex<Vector> z) const {
    store(re + i, z.re), store(im + i, z.im);
  }
};

/// Zeros at first. Each part has room for a whole vector from any of its numbers on.
class ComplexArray {
public:
  /// An odd number of cache lines keeps the two parts from competing for the same places in the cache.
  explicit ComplexArray(std::size_t size = 0) : lines_(2 * ((size / line_size + 2) | 1)) {}

  Parts parts() {
    auto* const first = reinterpret_cast<double*>(lines_.data());
    return {first, first + lines_.size() / 2 * line_size};
  }

private:
  static constexpr std::size_t line_size = 8;
  struct alignas(64) Line {
    double numbers[line_size] = {};
  };

  std::vector<Line> lines_;
};

/// The numbers exp(-2 pi i k / count), with the same bits on every processor. Each is a product of two from short
/// tables, which hold whole multiples of 2^-62, so that it is rounded hardly more than once.
class RootsOfUnity {
public:
  explicit RootsOfUnity(std::size_t count) {
    while (std::size_t{1} << 2 * shift_ < count) ++shift_;
    const portable::Quad angle = 2 * portable::acos(-1) / count;
    const Precise stride = fill(fine_, {portable::cos(angle), -portable::sin(angle)});
    fill(coarse_, stride);
  }

  /// k is below the count. The roots on the axes are exact.
  Complex<double> operator[](std::size_t k) const {
    const Complex<std::int64_t> a = coarse_[k >> shift_], b = fine_[k & (fine_.size() - 1)];
    const auto rounded = [](Product product) {
      const auto part = static_cast<std::int64_t>(product >> 62);
      return std::abs(part) < 16 ? 0 : static_cast<double>(part) / one;
    };
    return {rounded(Product{a.re} * b.re - Product{a.im} * b.im), rounded(Product{a.re} * b.im + Product{a.im} * b.re)};
  }

private:
  using Precise = Complex<portable::Quad>;
  __extension__ using Product = __int128;
  static constexpr double one = 0x1p62;

  /// Puts the first powers of the root in the table, and gives the next one.
  Precise fill(std::vector<Complex<std::int64_t>>& table, Precise root) const {
    Precise power{1, 0};
    for (; table.size() < std::size_t{1} << shift_; power = power * root)
      table.push_back({static_cast<std::int64_t>(power.re * one), static_cast<std::int64_t>(power.im * one)});
    return power;
  }

  std::size_t shift_ = 0;
  std::vector<Complex<std::int64_t>> fine_, coarse_;
};

/// Frames side by side, in fours: point k of frame f is at k * frames() + f. It is meant for the stack, where all the
/// calls of a thread share its memory, and their cache.
class Interleaved {
public:
  static constexpr std::size_t most_frames = 16;
  /// Of all frames together.
  static constexpr std::size_t most_points = 4096;

  explicit Interleaved(std::size_t frames) : frames_(frames) {}
  Interleaved(const Interleaved&) = delete;
  Interleaved& operator=(const Interleaved&) = delete;

  std::size_t frames() const { return frames_; }
  Parts points() const { return points_; }
  /// Where the next step puts its results. They become the points by advance().
  Parts spare() const { return spare_; }
  void advance() { std::swap(points_, spare_); }
  /// See Parts::swapped().
  void swap_parts() { points_ = points_.swapped(); }

  /// `four(f, k)` gives the four points of frame f from k on. There are at least four, and the last overlap.
  void gather(std::size_t size, const auto& four) {
    const std::size_t frames = frames_;
    const Parts points = points_;
    for (std::size_t f = 0; f < frames; f += lane_count)
      for (std::size_t next = 0; next < size; next += lane_count) {
        const std::size_t k = std::min(next, size - lane_count);
        const Complex<Lanes> a = four(f, k), b = four(f + 1, k), c = four(f + 2, k), d = four(f + 3, k);
        store_transposed(points.re + k * frames + f, frames, a.re, b.re, c.re, d.re);
        store_transposed(points.im + k * frames + f, frames, a.im, b.im, c.im, d.im);
      }
  }

  /// Copies the first so many points of each frame f to the Parts `place(f)`.
  void scatter(std::size_t size, const auto& place) const {
    const std::size_t frames = frames_;
    for (std::size_t f = 0; f < frames; f += lane_count)
      for (double* Parts::* const part : {&Parts::re, &Parts::im}) {
        double* const to[] = {place(f).*part, place(f + 1).*part, place(f + 2).*part, place(f + 3).*part};
        const double* const first = points_.*part + f;
        for (std::size_t next = 0; next < size; next += lane_count) {
          const std::size_t k = std::min(next, size - lane_count);
          const double* const from = first + k * frames;
          const auto [a, b, c, d] =
              transposed(load(from), load(from + frames), load(from + 2 * frames), load(from + 3 * frames));
          store(to[0] + k, a), store(to[1] + k, b), store(to[2] + k, c), store(to[3] + k, d);
        }
      }
  }

private:
  /// There is room for one more point of each frame, and the four arrays begin at different places in a page.
  alignas(64) double numbers_[4][most_points + 136];
  std::size_t frames_;
  Parts points_{numbers_[0], numbers_[1]}, spare_{numbers_[2], numbers_[3]};
};

/// One stage of Stockham's method.
class FourierStage {
public:
  static constexpr std::size_t largest_radix = 31;

  /// `roots` are those of the whole transform.
  FourierStage(std::size_t radix, std::size_t count, std::size_t stride, const RootsOfUnity& roots)
      : radix_(radix), count_(count), stride_(stride), twiddles_((radix - 1) * count) {
    for (std::size_t j = 0; j < radix; ++j) turns_.push_back(roots[j * count * stride]);
    for (std::size_t j = 1; j < radix; ++j)
      for (std::size_t p = 0; p < count; ++p) twiddles_.parts().set((j - 1) * count + p, roots[p * j * stride]);
  }

  /// For one frame, or for so many that are interleaved.
  void run(Parts x, Parts y, std::size_t frames) {
    if (const std::size_t stride = stride_ * frames; stride >= lane_count)
      return in_widest_lanes([&]<class Vector>() { run_in<Vector>(x, y, stride); }, stride);
    in_four_lanes(
        [&] { stride_ == 1 && radix_ == 4 && count_ >= lane_count ? run_first(x, y) : run_lane_by_lane(x, y); });
  }

  /// The stride is that of all frames, and at least a vector.
  template <class Vector>
  void run_in(Parts x, Parts y, std::size_t stride) {
    switch (radix_) {
    case 2: return run_in_vectors<Vector, 2>(x, y, stride);
    case 3: return run_in_vectors<Vector, 3>(x, y, stride);
    case 4: return run_in_vectors<Vector, 4>(x, y, stride);
    case 5: return run_in_vectors<Vector, 5>(x, y, stride);
    default: return run_in_vectors<Vector, 0>(x, y, stride);
    }
  }

private:
  /// Transforms the points `in(j)`, and calls `out(j, point)` for each result. A `fixed` radix is known to the
  /// compiler, which then keeps the points in registers; with 0 it is `radix`. `turns` are the roots of unity of the
  /// radix.
  template <std::size_t fixed>
  static void butterfly(std::size_t radix, const Complex<double>* turns, const auto& in, const auto& out) {
    using Points = decltype(in(0));
    if constexpr (fixed == 2) {
      const Points a = in(0), b = in(1);
      out(0, a + b), out(1, a - b);
    } else if constexpr (fixed == 4) {
      const Points a = in(0), b = in(1), c = in(2), d = in(3);
      const Points even = a + c, odd = b + d, across = a - c, turned = (b - d).over_i();
      out(0, even + odd), out(1, across + turned), out(2, even - odd), out(3, across - turned);
    } else {
      // For an odd radix, points j and radix - j meet the same cosines and opposite sines.
      if (fixed != 0) radix = fixed;
      Points sums[(fixed != 0 ? fixed : largest_radix) / 2], differences[std::size(sums)];
      const Points first = in(0);
      Points total = first;
      for (std::size_t j = 0; j < radix / 2; ++j) {
        const Points a = in(j + 1), b = in(radix - 1 - j);
        sums[j] = a + b, differences[j] = (a - b).over_i();
        total = total + sums[j];
      }
      out(0, total);
      for (std::size_t k = 1; k <= radix / 2; ++k) {
        Points even = first + sums[0].scaled(turns[k].re), odd = differences[0].scaled(turns[k].im);
        for (std::size_t j = 1, turn = k; j < radix / 2; ++j) {
          turn += turn + k < radix ? k : k - radix;
          even = even + sums[j].scaled(turns[turn].re), odd = odd + differences[j].scaled(turns[turn].im);
        }
        out(k, even - odd), out(radix - k, even + odd);
      }
    }
  }

  /// The lanes are values of q. A last vector that would not be whole overlaps the one before.
  template <class Vector, std::size_t fixed>
  void run_in_vectors(Parts x, Parts y, std::size_t stride) {
    using Points = Complex<Vector>;
    constexpr std::size_t lanes = lanes_in<Vector>;
    const std::size_t radix = fixed != 0 ? fixed : radix_, count = count_;
    // The twiddles for p = 0 are 1. A lone frame multiplies by them in its early stages, which an infinity shows.
    const std::size_t first_turned = stride_ >= lane_count ? 1 : 0;
    const Parts twiddles = twiddles_.parts();
    Complex<double> turns[fixed != 0 ? fixed : largest_radix] = {}, twiddle[std::size(turns)] = {};
    std::copy_n(turns_.begin(), radix, turns);
    for (std::size_t p = 0; p < count; ++p, x = x + stride, y = y + stride * radix) {
      for (std::size_t j = 1; j < radix; ++j) twiddle[j] = twiddles[(j - 1) * count + p];
      for (std::size_t next = 0; next < stride; next += lanes) {
        const std::size_t q = std::min(next, stride - lanes);
        butterfly<fixed>(
            radix, turns, [&](std::size_t j) { return x.lanes_at<Vector>(q + stride * count * j); },
            [&](std::size_t j, Points z) {
              y.set_lanes(q + stride * j, j == 0 || p < first_turned ? z : z * twiddle[j]);
            });
      }
    }
  }

  /// The first stage has only one q, so the lanes are values of p, and the results are transposed.
  void run_first(Parts x, Parts y) {
    using Points = Complex<Lanes>;
    const std::size_t count = count_;
    const Parts twiddles = twiddles_.parts();
    for (std::size_t next = 0; next < count; next += lane_count) {
      const std::size_t p = std::min(next, count - lane_count);
      Points z[4];
      butterfly<4>(
          4, nullptr, [&](std::size_t j) { return x.lanes_at(p + count * j); },
          [&](std::size_t j, Points each) { z[j] = j == 0 ? each : each * twiddles.lanes_at((j - 1) * count + p); });
      store_transposed(y.re + 4 * p, 4, z[0].re, z[1].re, z[2].re, z[3].re);
      store_transposed(y.im + 4 * p, 4, z[0].im, z[1].im, z[2].im, z[3].im);
    }
  }

  /// For the early stages of the other sizes. The lanes are values of p, and each is fetched and put in its place
  /// alone.
  void run_lane_by_lane(Parts x, Parts y) {
    using Points = Complex<Lanes>;
    const std::size_t radix = radix_, count = count_, stride = stride_;
    const Parts twiddles = twiddles_.parts();
    for (std::size_t q = 0; q < stride; ++q)
      for (std::size_t p = 0; p < count; p += lane_count) {
        const std::size_t lanes = std::min(lane_count, count - p);
        const auto in = [&](std::size_t j) {
          const Parts from = x + q + stride * (p + count * j);
          const std::size_t b = lanes > 1 ? stride : 0, c = lanes > 2 ? 2 * stride : 0, d = lanes > 3 ? 3 * stride : 0;
          return Points{{from.re[0], from.re[b], from.re[c], from.re[d]},
                        {from.im[0], from.im[b], from.im[c], from.im[d]}};
        };
        const auto out = [&](std::size_t j, Points z) {
          if (j != 0) z = z * twiddles.lanes_at((j - 1) * count + p);
          for (std::size_t lane = 0; lane < lane_count; ++lane)
            if (lane < lanes) y.set(q + stride * (radix * (p + lane) + j), {z.re[lane], z.im[lane]});
        };
        if (radix == 2) butterfly<2>(radix, nullptr, in, out);
        if (radix == 4) butterfly<4>(radix, nullptr, in, out);
        if (radix % 2 != 0) butterfly<0>(radix, turns_.data(), in, out);
      }
  }

  std::size_t radix_, count_, stride_;
  std::vector<Complex<double>> turns_;
  /// For j from 1, and within each j for each p.
  ComplexArray twiddles_;
};

class Transform {
public:
  explicit Transform(std::size_t size) : Transform(size, size) {}

  /// Only the first so many results are `wanted`. The others are left arbitrary.
  Transform(std::size_t size, std::size_t wanted)
      : size_(size), wanted_(wanted), padded_(padded_size(size, wanted)), spare_(padded_) {
    const RootsOfUnity roots(padded_);
    std::size_t stride = 1;
    for (const std::size_t radix : radices_of(padded_)) {
      stages_.emplace_back(radix, padded_ / stride / radix, stride, roots);
      stride *= radix;
    }
    if (padded_ != size) prepare_chirp();
  }

  /// About how much memory one of that size holds.
  static std::uint64_t bytes(std::size_t size) {
    const std::size_t padded = padded_size(size, size);
    return (padded == size ? 2 * size : size + 5 * padded) * sizeof(Complex<double>);
  }

  /// Both have the transform's size, and they do not overlap. `in` is only read.
  [[gnu::noinline]] void compute(Parts in, Parts out) {
    if (padded_ == size_) return run_stages(in, out);
    const Parts padded = chirped_.parts(), product = product_.parts();
    multiply(in, chirp_.parts(), padded, size_);
    run_stages(padded, product);
    multiply(product, chirp_spectrum_.parts(), product, padded_);
    run_stages(product.swapped(), padded.swapped());
    multiply(padded, chirp_.parts(), out, wanted_);
    for (double* const part : {padded.re, padded.im}) std::fill(part + size_, part + padded_, 0);
  }

  /// How many of so many frames are best Interleaved next. With 1, the next is better transformed alone.
  std::size_t frames_at_once(std::size_t frames) const {
    const std::size_t most = std::min({frames, Interleaved::most_frames, points_at_once / padded_});
    if (frames < lane_count || wanted_ < lane_count) return 1;
    if (most >= lane_count) return std::bit_floor(most);
    return padded_ % 4 != 0 && padded_ * lane_count <= Interleaved::most_points ? lane_count : 1;
  }

  /// In place.
  [[gnu::noinline]] void compute(Interleaved& all) {
    if (padded_ == size_) return run_stages(all);
    multiply(all, chirp_.parts(), size_);
    for (double* const part : {all.points().re, all.points().im})
      std::fill(part + size_ * all.frames(), part + padded_ * all.frames(), 0);
    run_stages(all);
    multiply(all, chirp_spectrum_.parts(), padded_);
    all.swap_parts();
    run_stages(all);
    all.swap_parts();
    multiply(all, chirp_.parts(), wanted_);
  }

  /// Transforms each of the frames in place. There is a spare array of their size for those that go alone.
  [[gnu::noinline]] void compute_each(std::span<const Parts> frames, Parts spare) {
    for (std::size_t count = 0; !frames.empty(); frames = frames.subspan(count)) {
      count = frames_at_once(frames.size());
      if (count == 1) {
        compute(frames[0], spare);
        std::copy_n(spare.re, wanted_, frames[0].re), std::copy_n(spare.im, wanted_, frames[0].im);
        continue;
      }
      Interleaved all(count);
      in_four_lanes([&] {
        all.gather(size_, [=](std::size_t f, std::size_t k) { return frames[f].lanes_at(k); });
        compute(all);
        all.scatter(wanted_, [=](std::size_t f) { return frames[f]; });
      });
    }
  }

  /// The least size from this one on that is quick to transform.
  static std::size_t quick_size(std::size_t least) {
    std::size_t best = SIZE_MAX;
    for (std::size_t size : {16, 20, 24, 36, 60, 100}) {
      while (size < least) size *= 2;
      best = std::min(best, size);
    }
    return best;
  }

private:
  /// So many stay in the nearest cache. More are worth it only for a size whose first stages go lane by lane.
  static constexpr std::size_t points_at_once = 1024;

  /// Fours come first, which makes every later stride a whole number of vectors. Empty if a factor is too large.
  static std::vector<std::size_t> radices_of(std::size_t size) {
    std::vector<std::size_t> radices;
    for (const std::size_t radix : {4, 5, 7, 11, 13, 17, 19, 23, 29, 31, 3, 2})
      for (; size % radix == 0; size /= radix) radices.push_back(radix);
    return size == 1 ? radices : std::vector<std::size_t>();
  }

  static std::size_t padded_size(std::size_t size, std::size_t wanted) {
    return size == 1 || !radices_of(size).empty() ? size : quick_size(size + wanted);
  }

  void prepare_chirp() {
    chirp_ = ComplexArray(size_);
    chirp_spectrum_ = product_ = chirped_ = ComplexArray(padded_);
    const RootsOfUnity roots(2 * size_);
    for (std::size_t k = 0; k < size_; ++k) {
      const Complex<double> root = roots[k * k % (2 * size_)];
      chirp_.parts().set(k, root);
      const Complex<double> weight = root.conjugate().scaled(1 / static_cast<double>(padded_));
      if (k < wanted_) product_.parts().set(k, weight);
      if (k != 0) product_.parts().set(padded_ - k, weight);
    }
    run_stages(product_.parts(), chirp_spectrum_.parts());
  }

  [[gnu::noinline]] static void multiply(Parts a, Parts b, Parts product, std::size_t count) {
    in_four_lanes([=] { multiply_in_lanes(a, b, product, count); });
  }

  static void multiply_in_lanes(Parts a, Parts b, Parts product, std::size_t count) {
    std::size_t k = 0;
    for (; k + lane_count <= count; k += lane_count) product.set_lanes(k, a.lanes_at(k) * b.lanes_at(k));
    for (; k < count; ++k) product.set(k, a[k] * b[k]);
  }

  [[gnu::noinline]] static void multiply(Interleaved& all, Parts factors, std::size_t count) {
    in_widest_lanes(
        [=, points = all.points(), frames = all.frames()]<class Vector>() {
          for (std::size_t k = 0, at = 0; k < count; ++k)
            for (const Complex<double> factor = factors[k]; at < (k + 1) * frames; at += lanes_in<Vector>)
              points.set_lanes(at, points.lanes_at<Vector>(at) * factor);
        },
        all.frames());
  }

  void run_stages(Interleaved& all) {
    for (FourierStage& stage : stages_) stage.run(all.points(), all.spare(), all.frames()), all.advance();
  }

  /// The stages go to and fro between `out` and the spare array, so that the last ends in `out`.
  [[gnu::noinline]] void run_stages(Parts in, Parts out) {
    if (stages_.empty()) out.set(0, in[0]);
    for (std::size_t left = stages_.size(); FourierStage & stage : stages_) {
      const Parts to = left-- % 2 != 0 ? out : spare_.parts();
      stage.run(in, to, 1);
      in = to;
    }
  }

  std::size_t size_, wanted_;
  /// The size for which the stages are made, which is larger for Bluestein's method.
  std::size_t padded_;
  std::vector<FourierStage> stages_;
  ComplexArray spare_;
  ComplexArray chirp_, chirp_spectrum_, chirped_, product_;
};
