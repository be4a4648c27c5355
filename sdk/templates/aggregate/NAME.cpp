// @NAME@(x : w): the largest magnitude among the last w values.
#include <algorithm>
#include <cmath>

#include <rql/aggregate.hpp>

namespace {

// A summary of some consecutive values. rql skips NULLs, and slides the window at the same cost for any width.
// An aggregate that cannot merge, such as a median, has only `double result(std::span<const double> values) const`.
struct Summary {
  double most = 0;

  static Summary of(double x) { return {std::abs(x)}; }
  Summary merge(Summary newer) const { return {std::max(most, newer.most)}; }
  double result() const { return most; }
};

} // namespace

RQL_AGGREGATE(@NAME@, Summary, rql::arguments("x : w"), rql::summary("The largest magnitude."))
