// An aggregate that is built with the headers of release 1.1, which knew nothing of ACROSS.
#include <rql/aggregate.hpp>

struct Ends {
  double result(std::span<const double> values) const { return values.back() - values.front(); }
};

RQL_AGGREGATE(rise, Ends)
