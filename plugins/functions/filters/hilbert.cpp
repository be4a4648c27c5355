// hilbert(x : w): x shifted by 90°, from the records within w on either side.
//
// The ideal filter weighs the record k before by 2 / (pi k) if k is odd, and by 0 if it is even. A Kaiser window ends
// it. Its shape leaves an error of about 1e-4 at frequencies over 2 / w from 0 and from half the rate.
#include <numbers>
#include <vector>

#include <rql/operator.hpp>

#include "../common/kaiser.hpp"
#include "convolution.hpp"

namespace {

class Hilbert {
public:
  explicit Hilbert(rql::Settings settings) : width_(settings.width()), reach_(width_ - 1 + width_ % 2) {
    constexpr std::int64_t widest = 1 << 18;
    if (width_ < 1 || width_ > widest) settings.refuse(rql::format("the width must be from 1 to {} records", widest));
    settings.will_hold(width_ * sizeof(double));
  }

  rql::Operation operation() const { return {.oldest = -reach_, .newest = reach_, .edges = rql::Edges::repeated}; }

  void start() {
    constexpr double beta = 9;
    for (std::int64_t k = reach_; k >= -reach_; k -= 2) {
      const auto age = static_cast<double>(k);
      taps_.push_back(2 / (std::numbers::pi * age) * kaiser(beta, age / static_cast<double>(width_ + 1)) /
                      kaiser(beta, 0));
    }
  }

  void records(rql::Excerpts in, std::span<double> out) const {
    weigh_rows(taps_, [oldest = in.whole().data()](std::size_t k) { return oldest + 2 * k; }, out.data(), out.size());
  }

private:
  std::int64_t width_;
  /// The furthest odd distance.
  std::int64_t reach_;
  /// For every other record, the oldest first.
  std::vector<double> taps_;
};

} // namespace

RQL_OPERATOR(hilbert, Hilbert, rql::takes_width(), rql::arguments("x : w"),
             rql::summary("x shifted by a quarter of a period, from the records within w on either side."))
