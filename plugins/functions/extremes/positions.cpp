// argmin and argmax: when the first extreme came. As in NumPy, a NaN is beyond every number.
#include <cmath>

#include <rql/aggregate.hpp>

namespace {

template <bool greatest>
struct Candidate {
  double value, time;

  Candidate merge(Candidate newer) const {
    const bool stays = std::isnan(value) || (greatest ? value >= newer.value : value <= newer.value);
    return stays ? *this : newer;
  }
  double result() const { return time; }
};

template <bool greatest>
class Position {
public:
  explicit Position(rql::Settings settings)
      : seconds_(static_cast<double>(settings.interval().numerator())),
        records_(static_cast<double>(settings.interval().denominator())) {}

  /// The time has the very bits of time().
  Candidate<greatest> of(double index, double x) const { return {x, index * seconds_ / records_}; }

private:
  double seconds_;
  double records_;
};

} // namespace

RQL_AGGREGATE(argmin, Position<false>, rql::takes_index(), rql::arguments("x : w"),
              rql::summary("The time of the first least value."))
RQL_AGGREGATE(argmax, Position<true>, rql::takes_index(), rql::arguments("x : w"),
              rql::summary("The time of the first greatest value."))
