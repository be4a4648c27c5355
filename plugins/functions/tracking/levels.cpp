// ema and cumsum. A value that is not finite would stay in their memory for good, so it is treated as NULL.
#include <cmath>
#include <limits>

#include "../../common/portable_math.hpp"
#include "../../common/settling.hpp"
#include "../common/each_slot.hpp"
#include "../common/subnormal.hpp"

namespace {

struct ExponentialAverage {
  explicit ExponentialAverage(rql::Settings settings) : alpha(settings.number(0)) {
    if (settings.is_duration(0)) {
      const double seconds = settings.number(0);
      if (!(seconds > 0)) settings.refuse(0, rql::format("a time constant must be above 0, not {} s", seconds));
      alpha = -portable::rounded(portable::expm1(-settings.interval().to_double() / seconds));
    }
    if (!(alpha > 0 && alpha <= 1))
      settings.refuse(0, rql::format("alpha must be above 0 and at most 1, not {}\nto average over about N records, "
                                     "write 1/N, or give a time constant such as 500ms",
                                     alpha));
    settings.state({.fading = whole_fading(below_rounding / -std::log1p(-alpha))});
  }

  std::optional<double> step(double x) {
    const double change = x - level;
    if (std::isfinite(change) && (std::abs(level) >= silence || x != 0)) [[likely]]
      return level += alpha * change;
    if (!std::isfinite(x)) return std::nullopt;
    return level = std::isinf(change) ? (1 - alpha) * level + alpha * x : x;
  }

  double alpha;
  /// No number until the first value.
  double level = std::numeric_limits<double>::quiet_NaN();
};

struct RunningSum {
  std::optional<double> step(double x) { return std::isfinite(x) ? std::optional(total += x) : std::nullopt; }

  double total = 0;
};

using Ema = EachSlot<ExponentialAverage, double, double>;
using Cumsum = EachSlot<RunningSum, double, double>;

} // namespace

RQL_RECURRENCE(ema, Ema, rql::arguments("x, alpha"),
               rql::summary("The exponential moving average: the first value, then y + alpha (x - y)."))

RQL_RECURRENCE(cumsum, Cumsum, rql::arguments("x"), rql::summary("The running sum."))
