// correlation(x, y : w): Pearson's correlation of two signals; NULL if either is constant.
#include <cmath>

#include <rql/aggregate.hpp>

namespace {

/// The means, and the sums of the products of the deviations from them.
struct Scatter {
  double n, x, y, xx = 0, xy = 0, yy = 0;

  static Scatter of(double x, double y) { return {1, x, y}; }

  Scatter merge(const Scatter& b) const {
    const double dx = b.x - x;
    const double dy = b.y - y;
    const double share = b.n / (n + b.n);
    const double weight = n * share;
    return {n + b.n,
            x + dx * share,
            y + dy * share,
            xx + b.xx + dx * dx * weight,
            xy + b.xy + dx * dy * weight,
            yy + b.yy + dy * dy * weight};
  }

  std::optional<double> result() const {
    if (xx == 0 || yy == 0) return std::nullopt;
    return xy / std::sqrt(xx * yy);
  }
};

} // namespace

RQL_AGGREGATE(correlation, Scatter, rql::arguments("x, y : w"), rql::summary("Pearson's correlation, from -1 to 1."))
