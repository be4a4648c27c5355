// ema and cumsum. A value that is not finite would stay in their memory for good, so it is treated as NULL.
#include <cmath>

#include <rql/recurrence.hpp>

#include "../common/subnormal.hpp"

namespace {

struct ExponentialAverage {
  explicit ExponentialAverage(rql::Settings settings) : alpha(settings.number(0)) {
    if (settings.is_duration(0)) {
      const double seconds = settings.number(0);
      if (!(seconds > 0)) settings.refuse(0, rql::format("a time constant must be above 0, not {} s", seconds));
      alpha = -std::expm1(-settings.interval().to_double() / seconds);
    }
    if (!(alpha > 0 && alpha <= 1))
      settings.refuse(0, rql::format("alpha must be above 0 and at most 1, not {}\nto average over about N records, "
                                     "write 1/N, or give a time constant such as 500ms",
                                     alpha));
  }

  std::optional<double> step(double x) {
    if (!std::isfinite(x)) return std::nullopt;
    if (!has_begun || (x == 0 && std::abs(level) < silence)) [[unlikely]] {
      has_begun = true;
      return level = x;
    }
    const double change = x - level;
    if (std::isinf(change)) [[unlikely]]
      return level = (1 - alpha) * level + alpha * x;
    return level += alpha * change;
  }

  double alpha;
  double level = 0;
  bool has_begun = false;
};

struct RunningSum {
  std::optional<double> step(double x) { return std::isfinite(x) ? std::optional(total += x) : std::nullopt; }

  double total = 0;
};

} // namespace

RQL_RECURRENCE(ema, ExponentialAverage, rql::arguments("x, alpha"),
               rql::summary("The exponential moving average: the first value, then y + alpha (x - y)."))

RQL_RECURRENCE(cumsum, RunningSum, rql::arguments("x"), rql::summary("The running sum."))
