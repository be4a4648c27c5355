// sum, mean, rms, variance, stddev, skewness and kurtosis: aggregates that are made from sums of powers.
#include "../common/summaries.hpp"

namespace {

using Value = Entry<1>;

struct alignas(32) Total {
  using Row = Value;
  enum class Statistic { sum, mean };

  Lanes n, sum;

  static Total of(const Row& row) { return {row.count, row.x[0]}; }
  Total with(const Row& row) const { return merge(of(row)); }
  Total merge(const Total& other) const { return {n + other.n, sum + other.sum}; }
  Outcome result(Statistic wanted) const { return {wanted == Statistic::sum ? sum : sum / n, n > 0}; }
};

struct alignas(32) Squares {
  using Row = Value;
  enum class Statistic { rms };

  Lanes n, sum;

  static Squares of(const Row& row) { return {row.count, row.x[0] * row.x[0]}; }
  Squares with(const Row& row) const { return merge(of(row)); }
  Squares merge(const Squares& other) const { return {n + other.n, sum + other.sum}; }
  Outcome result(Statistic) const { return {square_root(sum / n), n > 0}; }
};

/// The sums of x - pivot and of its square. Around 0, a large offset would swamp the spread; around the mean, each
/// merge would divide. The pivot is instead one of the values themselves, which is never far from the others compared
/// with their spread, and leaves equal values with sums of exactly 0. A value that is not finite makes them NaN or
/// infinite.
struct alignas(32) Spread {
  using Row = Value;
  enum class Statistic { variance, stddev };

  Lanes n, pivot, s1, s2;

  static Spread of(const Row& row) { return {row.count, row.x[0], row.x[0] * 0, Lanes{}}; }

  Spread with(const Row& row) const {
    const Lanes kept = n != 0 ? pivot : row.x[0];
    const Lanes d = (row.x[0] - kept) * row.count;
    return {n + row.count, kept, s1 + d, s2 + d * d};
  }

  Spread merge(const Spread& other) const {
    const Lanes kept = n != 0 ? pivot : other.pivot;
    const Lanes d = other.pivot - kept;
    const Lanes moved = other.s1 + d * other.n;
    return {n + other.n, kept, s1 + moved, s2 + (other.s2 + d * (other.s1 + moved))};
  }

  /// Of finite values, whose squares may yet overflow, the result is then infinite and not inf - inf.
  Outcome result(Statistic wanted) const {
    const Lanes squares = n * s2;
    const Lanes scaled = is_finite(s1) & ~is_finite(squares) ? in_all_lanes(infinity) : squares - s1 * s1;
    const Lanes variance = (scaled < 0 ? Lanes{} : scaled) / (n * (n - 1));
    return {wanted == Statistic::variance ? variance : square_root(variance), n > 1};
  }
};

/// The same, up to the fourth power.
struct alignas(32) Moments {
  using Row = Value;
  enum class Statistic { skewness, kurtosis };

  Lanes n, pivot, s1, s2, s3, s4;

  static Moments of(const Row& row) { return {row.count, row.x[0], row.x[0] * 0, Lanes{}, Lanes{}, Lanes{}}; }

  Moments with(const Row& row) const {
    const Lanes kept = n != 0 ? pivot : row.x[0];
    const Lanes d = (row.x[0] - kept) * row.count;
    const Lanes square = d * d;
    return {n + row.count, kept, s1 + d, s2 + square, s3 + square * d, s4 + square * square};
  }

  Moments merge(const Moments& other) const {
    const Lanes kept = n != 0 ? pivot : other.pivot;
    const Moments moved = other.plus(other.pivot - kept);
    return {n + other.n, kept, s1 + moved.s1, s2 + moved.s2, s3 + moved.s3, s4 + moved.s4};
  }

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

  /// NULL for equal values, and for finite ones whose powers are too large or too small for a DOUBLE.
  Outcome result(Statistic wanted) const {
    const Moments central = plus(-s1 / n);
    const bool is_skewness = wanted == Statistic::skewness;
    const Lanes above = is_skewness ? central.s3 : n * central.s4;
    const Lanes below = central.s2 * (is_skewness ? square_root(central.s2 / n) : central.s2);
    const Mask is_in_range = is_finite(above) & is_normal(below);
    return {above / below - (is_skewness ? 0 : 3), is_in_range | ~is_finite(s1)};
  }
};

using Sum = InLanes<Total, Total::Statistic::sum, double>;
using Mean = InLanes<Total, Total::Statistic::mean, double>;
using Rms = InLanes<Squares, Squares::Statistic::rms, double>;
using Variance = InLanes<Spread, Spread::Statistic::variance, double>;
using Stddev = InLanes<Spread, Spread::Statistic::stddev, double>;
using Skewness = InLanes<Moments, Moments::Statistic::skewness, double>;
using Kurtosis = InLanes<Moments, Moments::Statistic::kurtosis, double>;

} // namespace

RQL_AGGREGATE(sum, Sum, rql::arguments("x : w"), rql::summary("The sum."))
RQL_AGGREGATE(mean, Mean, rql::arguments("x : w"), rql::summary("The arithmetic mean."))
RQL_AGGREGATE(rms, Rms, rql::arguments("x : w"), rql::summary("The root of the mean square."))
RQL_AGGREGATE(variance, Variance, rql::arguments("x : w"), rql::summary("The variance, with n - 1."))
RQL_AGGREGATE(stddev, Stddev, rql::arguments("x : w"), rql::summary("The standard deviation, with n - 1."))
RQL_AGGREGATE(skewness, Skewness, rql::arguments("x : w"), rql::summary("The skewness, without a correction for bias."))
RQL_AGGREGATE(kurtosis, Kurtosis, rql::arguments("x : w"),
              rql::summary("The excess kurtosis, which is 0 for a normal distribution."))
