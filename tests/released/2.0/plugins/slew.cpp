// slew(x, per_second): follows x, but changes no faster than a motor or a valve can.
#include <algorithm>

#include <rql/recurrence.hpp>

namespace {

struct Slew {
  explicit Slew(rql::Settings settings) : most(settings.number(0) / settings.rate()) {
    if (most <= 0) settings.refuse(0, "the rate of change must be above 0");
  }

  double step(double x) { return position += std::clamp(x - position, -most, most); }

  double most;
  double position = 0;
};

} // namespace

RQL_RECURRENCE(slew, Slew, rql::arguments("x, per_second"), rql::summary("Limits how fast a signal changes."))
