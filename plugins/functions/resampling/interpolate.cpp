// interpolate(a, interval): the straight line between the records on either side of each new time.
#include <cmath>

#include <rql/operator.hpp>

#include "../common/lanes.hpp"
#include "stride.hpp"

namespace {

struct Interpolate {
  explicit Interpolate(rql::Settings settings)
      : stride(stride_to_interval(settings)), phases(static_cast<std::int64_t>(stride.denominator())) {
    settings.takes_all_slots();
  }

  /// From the record at or before the time to the one at or after it.
  rql::Operation operation() const { return {.stride = stride, .newest = phases - 1}; }

  void records(rql::Excerpts in, std::span<double> out) const {
    const std::size_t slots = out.size() / in.size();
    // A constant lets the compiler drop the inner loop.
    slots == 1 ? draw(in.whole(), out, 1) : draw(in.whole(), out, slots);
  }

  void draw(const rql::Excerpt& x, std::span<double> out, std::size_t slots) const {
    const auto whole = static_cast<double>(phases);
    Stepper time(stride, x.phase());
    for (double* y = out.data(); y != out.data() + out.size(); y += slots, time.advance()) {
      const double* const before = &x[time.record() * slots];
      const double* const after = time.rest() != 0 ? before + slots : before;
      const double part = static_cast<double>(time.rest()) / whole;
      for (std::size_t slot = 0; slot < slots; ++slot) y[slot] = between(before[slot], after[slot], part);
    }
  }

  static double between(double before, double after, double part) {
    const double rise = after - before;
    const double value =
        std::isfinite(rise) ? before + part * rise : with_plain_nan((1 - part) * before + part * after);
    return before == after ? before : value;
  }

  rql::Fraction stride;
  std::int64_t phases;
};

} // namespace

RQL_OPERATOR(interpolate, Interpolate, rql::arguments("a, interval"),
             rql::summary("Changes the rate along straight lines between the records."))
