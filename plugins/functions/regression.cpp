// covariance, correlation and slope: aggregates of how two values move together.
#include "common/summaries.hpp"

namespace {

/// Sums of the deviations of x and y from a pivot, and of their products. Around 0, a large offset would swamp the
/// spread; around the means, each merge would divide. The pivot is instead one of the pairs, which also leaves equal
/// values with sums of exactly 0. A value that is not finite makes the sums NaN or infinite.
struct alignas(32) Sums {
  using Row = Entry<2>;
  enum class Statistic { covariance, correlation, slope };

  Lanes n, pivot_x, pivot_y, x, y, xx, yy, xy;

  static Sums of(const Row& row) {
    return {row.count, row.x[0], row.x[1], row.x[0] * 0, row.x[1] * 0, Lanes{}, Lanes{}, Lanes{}};
  }

  Sums with(const Row& row) const {
    const Lanes kept_x = n != 0 ? pivot_x : row.x[0], kept_y = n != 0 ? pivot_y : row.x[1];
    const Lanes dx = (row.x[0] - kept_x) * row.count, dy = (row.x[1] - kept_y) * row.count;
    return {n + row.count, kept_x, kept_y, x + dx, y + dy, xx + dx * dx, yy + dy * dy, xy + dx * dy};
  }

  Sums merge(const Sums& other) const {
    const Lanes kept_x = n != 0 ? pivot_x : other.pivot_x, kept_y = n != 0 ? pivot_y : other.pivot_y;
    const Lanes dx = other.pivot_x - kept_x, dy = other.pivot_y - kept_y;
    const Lanes moved_x = other.x + dx * other.n, moved_y = other.y + dy * other.n;
    // The product has the form of the squares, so that a signal's correlation with itself is exactly 1.
    return {n + other.n,
            kept_x,
            kept_y,
            x + moved_x,
            y + moved_y,
            xx + (other.xx + (dx * moved_x + dx * other.x)),
            yy + (other.yy + (dy * moved_y + dy * other.y)),
            xy + (other.xy + (dx * moved_y + dy * other.x))};
  }

  /// NULL if finite values have given a result that a DOUBLE cannot hold, or none at all.
  Outcome result(Statistic wanted) const {
    const Lanes central_xy = xy - x * (y / n);
    const Lanes value = wanted == Statistic::covariance ? central_xy / (n - 1)
                        : wanted == Statistic::slope    ? central_xy / (xx - x * (x / n))
                                                        : correlation(central_xy);
    return {value, (n > 1) & (is_finite(value) | ~is_finite(x) | ~is_finite(y))};
  }

  Lanes correlation(Lanes central_xy) const {
    const Lanes central_xx = xx - x * (x / n), central_yy = yy - y * (y / n), product = central_xx * central_yy;
    // One root is exact for a signal with itself. Two cannot overflow.
    Lanes scale = square_root(product);
    if (!all_of(is_normal(product)))
      scale = is_normal(product) ? scale : square_root(central_xx) * square_root(central_yy);
    const Lanes ratio = central_xy / scale;
    const Lanes clamped = ratio > 1 ? in_all_lanes(1) : ratio < -1 ? in_all_lanes(-1) : ratio;
    return is_normal(central_xx) & is_normal(central_yy) ? clamped
                                                         : in_all_lanes(std::numeric_limits<double>::quiet_NaN());
  }
};

using Covariance = InLanes<Sums, Sums::Statistic::covariance, double, double>;
using Correlation = InLanes<Sums, Sums::Statistic::correlation, double, double>;

/// The line is fitted to the indices, which are exact however late in a recording they lie.
class Slope : public InLanes<Sums, Sums::Statistic::slope, double, double> {
public:
  explicit Slope(rql::Settings settings) : InLanes(settings), rate_(settings.rate()) {}

  void take(Results out, rql::Windows windows, rql::Input<std::optional<double>> index,
            rql::Input<std::optional<double>> x) {
    InLanes::take(out, windows, index, x);
    for (std::size_t i = 0; i < out.size(); ++i) {
      const double for_each_record = out.data()[i];
      out.data()[i] = for_each_record * rate_;
      out.valid()[i] &= std::uint8_t{std::isfinite(out.data()[i]) || !std::isfinite(for_each_record)};
    }
  }

private:
  double rate_;
};

} // namespace

RQL_AGGREGATE(covariance, Covariance, rql::arguments("x, y : w"), rql::summary("The covariance, with n - 1."))
RQL_AGGREGATE(correlation, Correlation, rql::arguments("x, y : w"),
              rql::summary("Pearson's correlation, from -1 to 1."))
RQL_AGGREGATE(slope, Slope, rql::takes_index(), rql::arguments("x : w"),
              rql::summary("The slope of the least-squares line, for each second."))
