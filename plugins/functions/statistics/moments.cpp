// sum, mean, rms, variance, stddev, skewness and kurtosis: aggregates that are made from sums of powers.
#include "in_lanes.hpp"

namespace {

struct alignas(32) Total {
  Lanes n, sum;
  static Total of(Lanes x, Lanes count) { return {count, x}; }
  Total with(Lanes x, Lanes count) const { return {n + count, sum + x}; }
  Total merge(const Total& other) const { return {n + other.n, sum + other.sum}; }
};

struct alignas(32) Squares {
  Lanes n, sum;
  static Squares of(Lanes x, Lanes count) { return {count, x * x}; }
  Squares with(Lanes x, Lanes count) const { return {n + count, sum + x * x}; }
  Squares merge(const Squares& other) const { return {n + other.n, sum + other.sum}; }
};

/// The sums of x - pivot and of its square. Around 0, a large offset would swamp the spread; around the mean, each
/// merge would divide. The pivot is instead one of the values themselves, which is never far from the others compared
/// with their spread, and leaves equal values with sums of exactly 0. A value that is not finite makes them NaN or
/// infinite.
struct alignas(32) Spread {
  Lanes n, pivot, s1, s2;

  static Spread of(Lanes x, Lanes count) { return {count, x, x * 0, Lanes{}}; }

  Spread with(Lanes x, Lanes count) const {
    const Lanes kept = n != 0 ? pivot : x;
    const Lanes d = (x - kept) * count;
    return {n + count, kept, s1 + d, s2 + d * d};
  }

  Spread merge(const Spread& other) const {
    const Lanes kept = n != 0 ? pivot : other.pivot;
    const Lanes d = other.pivot - kept;
    const Lanes moved = other.s1 + d * other.n;
    return {n + other.n, kept, s1 + moved, s2 + (other.s2 + d * (other.s1 + moved))};
  }
};

/// The same, up to the fourth power.
struct alignas(32) Moments {
  Lanes n, pivot, s1, s2, s3, s4;

  static Moments of(Lanes x, Lanes count) { return {count, x, x * 0, Lanes{}, Lanes{}, Lanes{}}; }

  Moments with(Lanes x, Lanes count) const {
    const Lanes kept = n != 0 ? pivot : x;
    const Lanes d = (x - kept) * count;
    const Lanes square = d * d;
    return {n + count, kept, s1 + d, s2 + square, s3 + square * d, s4 + square * square};
  }

  Moments merge(const Moments& other) const {
    const Lanes kept = n != 0 ? pivot : other.pivot;
    const Moments moved = other.plus(other.pivot - kept);
    return {n + other.n, kept, s1 + moved.s1, s2 + moved.s2, s3 + moved.s3, s4 + moved.s4};
  }

  Moments central() const { return plus(-s1 / n); }

  /// The sums if each deviation grows by d, from the binomial theorem.
  Moments plus(Lanes d) const {
    const Lanes nd = n * d;
    return {n,
            pivot - d,
            s1 + nd,
            s2 + d * (2 * s1 + nd),
            s3 + d * (3 * s2 + d * (3 * s1 + nd)),
            s4 + d * (4 * s3 + d * (6 * s2 + d * (4 * s1 + nd)))};
  }
};

Outcome sum_of(const Total& total) { return {total.sum, total.n > 0}; }
Outcome mean_of(const Total& total) { return {total.sum / total.n, total.n > 0}; }
Outcome rms_of(const Squares& squares) { return {square_root(squares.sum / squares.n), squares.n > 0}; }

Mask is_finite(Lanes x) { return (x < infinity) & (x > -infinity); }

/// Of finite values, whose squares may yet overflow, the result is then infinite and not inf - inf.
Outcome variance_of(const Spread& spread) {
  const Lanes squares = spread.n * spread.s2;
  const Lanes scaled =
      is_finite(spread.s1) & ~is_finite(squares) ? in_all_lanes(infinity) : squares - spread.s1 * spread.s1;
  return {(scaled < 0 ? Lanes{} : scaled) / (spread.n * (spread.n - 1)), spread.n > 1};
}

Outcome stddev_of(const Spread& spread) {
  const Outcome variance = variance_of(spread);
  return {square_root(variance.value), variance.exists};
}

/// NULL for equal values, and for finite ones whose powers are too large or too small for a DOUBLE.
Outcome ratio_of(const Moments& moments, Lanes above, Lanes below) {
  const Mask is_in_range = is_finite(above) & is_finite(below) & (below >= std::numeric_limits<double>::min());
  return {above / below, is_in_range | ~is_finite(moments.s1)};
}

Outcome skewness_of(const Moments& moments) {
  const Moments m = moments.central();
  return ratio_of(moments, m.s3, m.s2 * square_root(m.s2 / m.n));
}

Outcome kurtosis_of(const Moments& moments) {
  const Moments m = moments.central();
  const Outcome ratio = ratio_of(moments, m.n * m.s4, m.s2 * m.s2);
  return {ratio.value - 3, ratio.exists};
}

using Sum = InLanes<Total, sum_of>;
using Mean = InLanes<Total, mean_of>;
using Rms = InLanes<Squares, rms_of>;
using Variance = InLanes<Spread, variance_of>;
using Stddev = InLanes<Spread, stddev_of>;
using Skewness = InLanes<Moments, skewness_of>;
using Kurtosis = InLanes<Moments, kurtosis_of>;

} // namespace

RQL_AGGREGATE(sum, Sum, rql::arguments("x : w"), rql::summary("The sum."))
RQL_AGGREGATE(mean, Mean, rql::arguments("x : w"), rql::summary("The arithmetic mean."))
RQL_AGGREGATE(rms, Rms, rql::arguments("x : w"), rql::summary("The root of the mean square."))
RQL_AGGREGATE(variance, Variance, rql::arguments("x : w"), rql::summary("The variance, with n - 1."))
RQL_AGGREGATE(stddev, Stddev, rql::arguments("x : w"), rql::summary("The standard deviation, with n - 1."))
RQL_AGGREGATE(skewness, Skewness, rql::arguments("x : w"), rql::summary("The skewness, without a correction for bias."))
RQL_AGGREGATE(kurtosis, Kurtosis, rql::arguments("x : w"),
              rql::summary("The excess kurtosis, which is 0 for a normal distribution."))
