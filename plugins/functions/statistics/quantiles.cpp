// median and quantile, which interpolate between the two nearest values as NumPy does. Ranks are exact, so the three
// ways of finding them give the same bits, and each batch may take the one that is fastest for it.
#include <cmath>
#include <variant>

#include <rql/aggregate.hpp>

#include "../common/history.hpp"
#include "../common/settings.hpp"
#include "ranking.hpp"
#include "ranks_in_lanes.hpp"
#include "selecting.hpp"

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Where a quantile lies among some values: `part` of the way from the one of this rank to the next.
struct Position {
  Position(double q, std::size_t count)
      : rank(static_cast<std::size_t>(q * static_cast<double>(count - 1))),
        part(q * static_cast<double>(count - 1) - static_cast<double>(rank)) {}

  double between(double below, double above) const {
    return part == 0 || below == above ? below : with_plain_nan((1 - part) * below + part * above);
  }

  std::size_t rank;
  double part;
};

/// Quantiles from a window's own values, for windows that hardly overlap.
class Selection {
public:
  explicit Selection(std::vector<double> shares) : shares_(std::move(shares)) {}

  std::size_t size() const { return shares_.size(); }

  /// Sets a result for each share, from number `to` on.
  void compute(const History& rows, std::int64_t first, std::int64_t width, rql::Output<std::optional<double>> out,
               std::size_t to) {
    const bool has_nan = gather(rows, first, width);
    if (has_nan || values_.empty()) {
      for (std::size_t i = 0; i < size(); ++i) out.set(to + i, has_nan ? std::optional(not_a_number) : std::nullopt);
      return;
    }
    places_.clear();
    for (const double share : shares_) {
      const Position position(share, values_.size());
      places_.push_back(&values_[position.rank]);
      if (position.part != 0) places_.push_back(&values_[position.rank + 1]);
    }
    std::ranges::sort(places_);
    select_places(values_, places_);
    for (const double share : shares_) {
      const Position position(share, values_.size());
      out.set(to++, position.between(values_[position.rank], values_[position.rank + (position.part != 0 ? 1 : 0)]));
    }
  }

private:
  /// Copies the values that are not NULL, and says whether one is a NaN.
  bool gather(const History& rows, std::int64_t first, std::int64_t width) {
    values_.assign(&rows[first], &rows[first] + width);
    if (rows.is_plain_from(first)) return false;
    std::size_t kept = 0;
    for (std::int64_t row = first; row < first + width; kept += rows.has_value(row++)) values_[kept] = rows[row];
    values_.resize(kept);
    return std::ranges::any_of(values_, [](double value) { return std::isnan(value); });
  }

  std::vector<double> shares_;
  std::vector<double> values_;
  std::vector<double*> places_;
};

double checked_share(rql::Settings settings, double q) {
  if (!(q >= 0 && q <= 1))
    settings.refuse(0,
                    rql::format("a quantile must be from 0 to 1, not {}\nthe 95th percentile is the quantile 0.95", q));
  return q;
}

class Quantile {
public:
  explicit Quantile(rql::Settings settings)
      : Quantile(settings, checked_share(settings, plain_number(settings, 0, "a share of the values"))) {}

  void take(rql::Output<std::optional<double>> out, rql::Windows windows, rql::Input<std::optional<double>> in) {
    rows_.append(windows.first_row, in);
    std::int64_t first = windows.first_end + 1 - width_;
    if (is_narrow() && windows.step == 1 && std::ssize(out) >= 2 * width_ && rows_.is_plain_from(first)) {
      slide_in_lanes(first, out);
    } else {
      const bool are_sparse = covers_blocks_ || 4 * windows.step >= width_;
      for (std::size_t i = 0; i < out.size(); ++i, first += windows.step)
        are_sparse ? selection_.compute(rows_, first, width_, out, i) : out.set(i, follow(first));
    }
    rows_.forget_before(windows.first_row + std::ssize(in) - (covers_blocks_ ? width_ : 2 * width_));
  }

protected:
  Quantile(rql::Settings settings, double q)
      : q_(q), width_(settings.width()), covers_blocks_(settings.covers_blocks()), selection_({q}) {
    settings.state({.quantile = q});
    constexpr std::size_t bytes_of_a_row = 3 * sizeof(double);
    settings.will_hold(width_ * (covers_blocks_ ? bytes_of_a_row : 2 * bytes_of_a_row + TwoHeaps::bytes_per_row));
    if (is_narrow() && !covers_blocks_) settings.will_hold(RanksInLanes::bytes(width_));
  }

private:
  /// Up to here, work in proportion to the width beats the unpredictable branches of a heap.
  bool is_narrow() const { return width_ <= 320; }

  void slide_in_lanes(std::int64_t first, rql::Output<std::optional<double>> out) {
    const Position position(q_, width_);
    if (!in_lanes_) in_lanes_.emplace(width_, position.rank, position.part != 0);
    in_lanes_->slide(&rows_[first], out.size(),
                     [position, results = out.data()](std::size_t i, double below, double above) {
                       results[i] = position.between(below, above);
                     });
  }

  /// By moving the last window that was followed up to this one, unless they have no row in common.
  std::optional<double> follow(std::int64_t first) {
    if (!followed_ || followed_->end <= first)
      followed_ = Followed{is_narrow() ? Ranking(SortedLanes(width_)) : Ranking(TwoHeaps(width_)), first, first, 0, 0};
    Followed& window = *followed_;
    const auto move = [&](auto& ranking) -> std::optional<double> {
      for (; window.end < first + width_; ++window.end) {
        if (window.end - window.begin == width_)
          if (const std::int64_t row = window.begin++; count(row, -1)) ranking.leave(rows_[row]);
        if (count(window.end, 1)) ranking.enter(rows_[window.end]);
      }
      if (window.nans != 0) return not_a_number;
      if (window.numbers == 0) return std::nullopt;
      const Position position(q_, window.numbers);
      const auto [below, above] = ranking.around(position.rank);
      return position.between(below, above);
    };
    return std::visit(move, window.ranking);
  }

  /// Counts a row in or out of the followed window, and says whether it has a rank.
  bool count(std::int64_t row, int change) {
    if (!rows_.has_value(row)) return false;
    const bool is_nan = std::isnan(rows_[row]);
    (is_nan ? followed_->nans : followed_->numbers) += change;
    return !is_nan;
  }

  using Ranking = std::variant<SortedLanes, TwoHeaps>;

  struct Followed {
    Ranking ranking;
    std::int64_t begin;
    std::int64_t end;
    std::int64_t numbers;
    std::int64_t nans;
  };

  double q_;
  std::int64_t width_;
  bool covers_blocks_;
  Selection selection_;
  History rows_;
  std::optional<RanksInLanes> in_lanes_;
  std::optional<Followed> followed_;
};

struct Median : Quantile {
  explicit Median(rql::Settings settings) : Quantile(settings, 0.5) {}
};

class Quantiles {
public:
  explicit Quantiles(rql::Settings settings)
      : width_(settings.width()), selection_({settings.list(0).begin(), settings.list(0).end()}) {
    for (const double q : settings.list(0)) checked_share(settings, q);
    settings.gives_results(std::ssize(selection_));
    settings.will_hold(width_ * 3 * sizeof(double));
  }

  void take(rql::Output<std::optional<double>> out, rql::Windows windows, rql::Input<std::optional<double>> in) {
    rows_.append(windows.first_row, in);
    std::int64_t first = windows.first_end + 1 - width_;
    for (std::size_t done = 0; done < out.size(); done += selection_.size(), first += windows.step)
      selection_.compute(rows_, first, width_, out, done);
    rows_.forget_before(windows.first_row + std::ssize(in) - width_);
  }

private:
  std::int64_t width_;
  Selection selection_;
  History rows_;
};

} // namespace

RQL_AGGREGATE(median, Median, rql::arguments("x : w"), rql::summary("The middle value, or the mean of the middle two."))

RQL_AGGREGATE(quantile, Quantile, rql::arguments("x, q : w"),
              rql::summary("The value below which the share q of the values lies."))

RQL_AGGREGATE(quantiles, Quantiles, rql::arguments("x, shares : w"),
              rql::summary("For passes: several quantiles of a window, from one selection."))
