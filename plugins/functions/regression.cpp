// covariance, correlation and slope: aggregates of how two values move together.
#include <algorithm>
#include <cmath>

#include <rql/aggregate.hpp>

#include "common/lanes.hpp"

namespace {

/// Sums of the deviations of x and y from a pivot, and of their products. Around 0, a large offset would swamp the
/// spread; around the means, each merge would divide. The pivot is instead the oldest pair, which also leaves equal
/// values with sums of exactly 0. A value that is not finite makes the sums NaN or infinite.
struct Sums {
  double n, pivot_x, pivot_y, x, y, xx, yy, xy;

  static Sums of(double x, double y) { return {1, x, y, x * 0, y * 0, 0, 0, 0}; }

  Sums merge(const Sums& newer) const {
    const double dx = newer.pivot_x - pivot_x;
    const double dy = newer.pivot_y - pivot_y;
    const double moved_x = newer.x + dx * newer.n;
    const double moved_y = newer.y + dy * newer.n;
    return {n + newer.n,
            pivot_x,
            pivot_y,
            x + moved_x,
            y + moved_y,
            xx + (newer.xx + dx * (newer.x + moved_x)),
            yy + (newer.yy + dy * (newer.y + moved_y)),
            xy + (newer.xy + (dx * moved_y + dy * newer.x))};
  }

  // The same sums, around the means.
  double central_xx() const { return xx - x * (x / n); }
  double central_yy() const { return yy - y * (y / n); }
  double central_xy() const { return xy - x * (y / n); }

  /// NULL if finite values have given a result that a DOUBLE cannot hold, or none at all.
  std::optional<double> checked(double result) const {
    if (n < 2 || (!std::isfinite(result) && std::isfinite(x) && std::isfinite(y))) return std::nullopt;
    return with_plain_nan(result);
  }
};

struct Covariance {
  Sums sums;

  static Covariance of(double x, double y) { return {Sums::of(x, y)}; }
  Covariance merge(const Covariance& newer) const { return {sums.merge(newer.sums)}; }
  std::optional<double> result() const { return sums.checked(sums.central_xy() / (sums.n - 1)); }
};

struct Correlation {
  Sums sums;

  static Correlation of(double x, double y) { return {Sums::of(x, y)}; }
  Correlation merge(const Correlation& newer) const { return {sums.merge(newer.sums)}; }

  std::optional<double> result() const {
    const double xx = sums.central_xx();
    const double yy = sums.central_yy();
    if (!std::isnormal(xx) || !std::isnormal(yy)) return sums.checked(std::numeric_limits<double>::quiet_NaN());
    // One root makes a signal's correlation with itself exactly 1. Two cannot overflow.
    const double scale = std::isnormal(xx * yy) ? std::sqrt(xx * yy) : std::sqrt(xx) * std::sqrt(yy);
    return sums.checked(std::clamp(sums.central_xy() / scale, -1.0, 1.0));
  }
};

/// The line is fitted to the indices, which are exact however late in a recording they lie.
class Slope {
public:
  struct Line {
    Sums sums;
    double rate;

    Line merge(const Line& newer) const { return {sums.merge(newer.sums), rate}; }
    std::optional<double> result() const { return sums.checked(sums.central_xy() / sums.central_xx() * rate); }
  };

  explicit Slope(rql::Settings settings) : rate_(settings.rate()) {}
  Line of(double index, double x) const { return {Sums::of(index, x), rate_}; }

private:
  double rate_;
};

} // namespace

RQL_AGGREGATE(covariance, Covariance, rql::arguments("x, y : w"), rql::summary("The covariance, with n - 1."))
RQL_AGGREGATE(correlation, Correlation, rql::arguments("x, y : w"),
              rql::summary("Pearson's correlation, from -1 to 1."))
RQL_AGGREGATE(slope, Slope, rql::takes_index(), rql::arguments("x : w"),
              rql::summary("The slope of the least-squares line, for each second."))
