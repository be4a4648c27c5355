// unwrap: an angle that goes on growing instead of jumping back.
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "../common/each_slot.hpp"

namespace {

/// It counts whole turns, so that no rounding error piles up.
class Unwrap {
public:
  explicit Unwrap(rql::Settings settings) : period_(settings.number(0, 2 * std::numbers::pi)) {
    if (period_ <= 0) settings.refuse(0, "the period must be greater than zero");
  }

  std::optional<double> step(double x) {
    if (!std::isfinite(x)) return std::nullopt;
    const double jump = x - std::exchange(last_, x);
    // Nearly every jump is little more than a period at most, and those take no branch, which noise would defeat.
    if (std::abs(jump) > 1.25 * period_) {
      turns_ -= std::copysign(std::ceil(std::abs(jump) / period_ - 0.5), jump);
    } else {
      turns_ -= int{jump > period_ / 2} - int{jump < -period_ / 2};
    }
    return x + turns_ * period_;
  }

private:
  double period_;
  /// The first value makes a jump that is no number, and so no turn.
  double last_ = std::numeric_limits<double>::quiet_NaN();
  double turns_ = 0;
};

using UnwrapEach = EachSlot<Unwrap, double, double>;

} // namespace

RQL_RECURRENCE(unwrap, UnwrapEach, rql::arguments("x, period = 2 * pi()"),
               rql::summary("x plus as many periods as keep each step within half of one."))
