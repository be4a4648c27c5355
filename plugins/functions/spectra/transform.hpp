// The discrete Fourier transform of two sequences at once, for any size in time proportional to size log(size).
#pragma once

#include <complex>
#include <optional>
#include <type_traits>
#include <vector>

#include <kissfft/kissfft.hh>

/// The same number of two sequences. KISS FFT is a template on its number type, so with this one it computes in
/// vectors.
struct Pair {
  using Both = double __attribute__((vector_size(16)));

  Pair(double x = 0) : both{x, x} {}
  Pair(double first, double second) : both{first, second} {}
  /// The library takes sines and cosines only while it makes its tables, where the two are equal.
  operator double() const { return both[0]; }

  Pair& operator+=(Pair other) { return both += other.both, *this; }
  Pair& operator-=(Pair other) { return both -= other.both, *this; }
  Pair& operator*=(Pair other) { return both *= other.both, *this; }
  Pair operator-() const { return Pair(-1) *= *this; }
  friend Pair operator+(Pair a, Pair b) { return a += b; }
  friend Pair operator-(Pair a, Pair b) { return a -= b; }
  friend Pair operator*(Pair a, Pair b) { return a *= b; }
  friend Pair operator*(Pair a, double b) { return a *= b; }
  friend Pair operator*(std::size_t a, Pair b) { return b *= static_cast<double>(a); }

  Both both;
};

using Complex = std::complex<Pair>;

class Transform {
public:
  explicit Transform(std::size_t size);

  /// About how much memory one of that size holds.
  static std::uint64_t bytes(std::size_t size);

  /// Both have the transform's size, and they do not overlap. The library is recursive, so inlining gains nothing.
  [[gnu::noinline]] void compute(const Complex* in, Complex* out);

private:
  kissfft<Pair> library_;
  // For a size with a large prime factor; otherwise empty.
  std::vector<Complex> chirp_;
  std::vector<Complex> chirp_spectrum_;
  std::vector<Complex> padded_;
  std::vector<Complex> product_;
};
