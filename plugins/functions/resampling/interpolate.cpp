// interpolate(a, interval): the straight line between the records on either side of each new time.
#include <cmath>

#include <rql/operator.hpp>

#include "../common/lanes.hpp"
#include "stride.hpp"

namespace {

struct Interpolate {
  explicit Interpolate(rql::Settings settings)
      : stride(stride_to_interval(settings)), phases(static_cast<std::int64_t>(stride.denominator())) {}

  /// From the record at or before the time to the one at or after it.
  rql::Operation operation() const { return {.stride = stride, .newest = phases - 1}; }

  double record(rql::Excerpt x) const {
    if (x.front() == x.back()) return x.front();
    const double part = static_cast<double>(x.phase()) / static_cast<double>(phases);
    const double rise = x.back() - x.front();
    return std::isfinite(rise) ? x.front() + part * rise : with_plain_nan((1 - part) * x.front() + part * x.back());
  }

  rql::Fraction stride;
  std::int64_t phases;
};

} // namespace

RQL_OPERATOR(interpolate, Interpolate, rql::arguments("a, interval"),
             rql::summary("Changes the rate along straight lines between the records."))
