// median and quantile, which interpolate between the two nearest values as NumPy does.
#include <cmath>
#include <variant>

#include <rql/aggregate.hpp>

#include "ranking.hpp"

namespace {

class Quantile {
public:
  explicit Quantile(rql::Settings settings) : Quantile(settings, settings.number(0)) {
    if (!(q_ >= 0 && q_ <= 1))
      settings.refuse(
          0, rql::format("a quantile must be from 0 to 1, not {}\nthe 95th percentile is the quantile 0.95", q_));
  }

  void start() {
    if (covers_blocks_) return;
    ranking_ = width_ <= SortedLanes::widest ? Ranking(SortedLanes(width_)) : Ranking(TwoHeaps(width_));
  }

  // Adding 0 turns -0 into 0. They compare equal, so which of them came out would depend on the rows before the window.
  void enter(double x) {
    if (std::isnan(x)) {
      ++nans_;
      return;
    }
    ++numbers_;
    std::visit([&](auto& ranking) { ranking.enter(x + 0.0); }, ranking_);
  }

  void leave(double x) {
    if (std::isnan(x)) {
      --nans_;
      return;
    }
    --numbers_;
    std::visit([&](auto& ranking) { ranking.leave(x); }, ranking_);
  }

  double result() {
    if (nans_ != 0) return std::numeric_limits<double>::quiet_NaN();
    if (numbers_ != ranked_) find_rank();
    const auto [below, above] = std::visit([&](auto& ranking) { return ranking.around(rank_); }, ranking_);
    return part_ == 0 || below == above ? below : with_plain_nan((1 - part_) * below + part_ * above);
  }

protected:
  Quantile(rql::Settings settings, double q)
      : q_(q), width_(static_cast<std::size_t>(settings.width())), covers_blocks_(settings.covers_blocks()) {
    settings.will_hold(width_ * (covers_blocks_ ? 2 * sizeof(double) : TwoHeaps::bytes_per_row));
  }

private:
  using Ranking = std::variant<Selection, SortedLanes, TwoHeaps>;

  void find_rank() {
    const double position = q_ * static_cast<double>(numbers_ - 1);
    rank_ = static_cast<std::size_t>(position);
    part_ = position - std::floor(position);
    ranked_ = numbers_;
  }

  double q_;
  std::size_t width_;
  bool covers_blocks_;
  Ranking ranking_;
  std::int64_t numbers_ = 0;
  std::int64_t nans_ = 0;
  /// Among `ranked_` numbers, the quantile lies this part of the way from that rank to the next.
  std::int64_t ranked_ = 0;
  std::size_t rank_ = 0;
  double part_ = 0;
};

struct Median : Quantile {
  explicit Median(rql::Settings settings) : Quantile(settings, 0.5) {}
};

} // namespace

RQL_AGGREGATE(median, Median, rql::arguments("x : w"), rql::summary("The middle value, or the mean of the middle two."))

RQL_AGGREGATE(quantile, Quantile, rql::arguments("x, q : w"),
              rql::summary("The value below which the share q of the values lies."))
