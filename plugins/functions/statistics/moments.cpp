// sum, mean, rms, variance, stddev, skewness and kurtosis: aggregates that are made from sums of powers.
#include "in_lanes.hpp"

namespace {

struct alignas(32) Total {
  Lanes n, sum;
  static Total of(Lanes x, Lanes n) { return {n, x}; }
  Total merge(const Total& other) const { return {n + other.n, sum + other.sum}; }
};

struct alignas(32) Squares {
  Lanes n, sum;
  static Squares of(Lanes x, Lanes n) { return {n, x * x}; }
  Squares merge(const Squares& other) const { return {n + other.n, sum + other.sum}; }
};

/// The sums of the first `order` powers of x - pivot. Around 0, a large offset would swamp the spread; around the mean,
/// each merge would divide. The pivot is instead one of the values themselves, which is never far from the others
/// compared with their spread, and leaves equal values with sums of exactly 0.
template <int order>
struct alignas(32) Deviations {
  Lanes n, pivot;
  Lanes sums[order];

  /// x - x is 0, or NaN for a value that is not finite.
  static Deviations of(Lanes x, Lanes n) { return {n, x, {x - x}}; } // NOLINT(misc-redundant-expression)

  Deviations merge(const Deviations& other) const {
    Deviations merged = other.around(n != 0 ? pivot : other.pivot);
    merged.n += n;
    for (int k = 0; k < order; ++k) merged.sums[k] += sums[k];
    return merged;
  }

  /// The binomial theorem, worked out as Pascal's triangle is.
  Deviations around(Lanes new_pivot) const { return shifted(pivot - new_pivot, new_pivot); }
  Deviations around_mean() const { return shifted(-sums[0] / n, Lanes{}); }

  Deviations shifted(Lanes by, Lanes new_pivot) const {
    Deviations moved = *this;
    moved.pivot = new_pivot;
    for (int round = 0; round < order; ++round)
      for (int k = order - 1; k >= round; --k) moved.sums[k] += by * (k == 0 ? n : moved.sums[k - 1]);
    return moved;
  }
};

/// A result of the sums, and when there is one.
template <class Sums, Lanes (*compute)(const Sums&), Mask (*exists)(const Sums&)>
struct alignas(32) Statistic {
  Sums sums;
  static Statistic of(Lanes x, Lanes n) { return {Sums::of(x, n)}; }
  Statistic merge(const Statistic& other) const { return {sums.merge(other.sums)}; }
  Lanes result() const { return compute(sums); }
  Mask has_result() const { return exists(sums); }
};

template <class Sums>
Mask has_values(const Sums& of) {
  return of.n > 0;
}

Mask has_two_values(const Deviations<2>& of) { return of.n > 1; }

template <int order>
Mask has_spread(const Deviations<order>& of) {
  return (of.sums[0] != 0) | (of.sums[1] != 0);
}

Lanes sum_of(const Total& total) { return total.sum; }
Lanes mean_of(const Total& total) { return total.sum / total.n; }
Lanes rms_of(const Squares& squares) { return square_root(squares.sum / squares.n); }

Lanes variance_of(const Deviations<2>& of) {
  const Lanes spread = of.n * of.sums[1] - of.sums[0] * of.sums[0];
  return (spread < 0 ? Lanes{} : spread) / (of.n * (of.n - 1));
}

Lanes stddev_of(const Deviations<2>& of) { return square_root(variance_of(of)); }

Lanes skewness_of(const Deviations<3>& deviations) {
  const Deviations<3> central = deviations.around_mean();
  return central.sums[2] / (central.sums[1] * square_root(central.sums[1] / central.n));
}

Lanes kurtosis_of(const Deviations<4>& deviations) {
  const Deviations<4> central = deviations.around_mean();
  return central.n * central.sums[3] / (central.sums[1] * central.sums[1]) - 3;
}

using Sum = InLanes<Statistic<Total, sum_of, has_values>>;
using Mean = InLanes<Statistic<Total, mean_of, has_values>>;
using Rms = InLanes<Statistic<Squares, rms_of, has_values>>;
using Variance = InLanes<Statistic<Deviations<2>, variance_of, has_two_values>>;
using Stddev = InLanes<Statistic<Deviations<2>, stddev_of, has_two_values>>;
using Skewness = InLanes<Statistic<Deviations<3>, skewness_of, has_spread>>;
using Kurtosis = InLanes<Statistic<Deviations<4>, kurtosis_of, has_spread>>;

} // namespace

RQL_AGGREGATE(sum, Sum, rql::arguments("x : w"), rql::summary("The sum."))
RQL_AGGREGATE(mean, Mean, rql::arguments("x : w"), rql::summary("The arithmetic mean."))
RQL_AGGREGATE(rms, Rms, rql::arguments("x : w"), rql::summary("The root of the mean square."))
RQL_AGGREGATE(variance, Variance, rql::arguments("x : w"), rql::summary("The variance, with n - 1."))
RQL_AGGREGATE(stddev, Stddev, rql::arguments("x : w"), rql::summary("The standard deviation, with n - 1."))
RQL_AGGREGATE(skewness, Skewness, rql::arguments("x : w"), rql::summary("The skewness, without a correction for bias."))
RQL_AGGREGATE(kurtosis, Kurtosis, rql::arguments("x : w"),
              rql::summary("The excess kurtosis, which is 0 for a normal distribution."))
