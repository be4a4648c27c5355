// The two forms of aggregate that do not merge: one sees its whole window, and one follows the values.
#include <algorithm>
#include <vector>

#include <rql/aggregate.hpp>

namespace {

struct Ends {
  double result(std::span<const double> values) const { return values.back() - values.front(); }
};

struct Middle {
  void enter(std::int32_t x) { sorted.insert(std::ranges::lower_bound(sorted, x), x); }
  void leave(std::int32_t x) { sorted.erase(std::ranges::lower_bound(sorted, x)); }
  std::int32_t result() const { return sorted[sorted.size() / 2]; }

  std::vector<std::int32_t> sorted;
};

} // namespace

RQL_AGGREGATE(ends, Ends)
RQL_AGGREGATE(middle, Middle)
