// FROM gradient(a): each slot's change per second, from the records before and after. Unlike diff, it does not lag.
#include <rql/operator.hpp>

namespace {

struct Gradient {
  explicit Gradient(rql::Settings settings) : rate(settings.rate()) {}

  rql::Operation operation() const { return {.oldest = -1, .newest = 1}; }
  double record(rql::Excerpt x) const { return (x[2] - x[0]) / 2 * rate; }

  double rate;
};

} // namespace

RQL_OPERATOR(gradient, Gradient, rql::arguments("a"), rql::summary("The change per second, by central differences."))
