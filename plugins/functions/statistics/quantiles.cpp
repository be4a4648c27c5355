// median and quantile, which interpolate between the two nearest values as NumPy does. Ranks are exact, so the several
// ways of finding them give the same bits, and each batch may take the one that is fastest for it.
#include <cmath>
#include <variant>

#include <rql/aggregate.hpp>

#include "../common/history.hpp"
#include "../common/settings.hpp"
#include "ranking.hpp"
#include "ranks_in_lanes.hpp"
#include "selecting.hpp"
#include "sorted_span.hpp"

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

/// What a window holds besides NULLs.
struct Census {
  /// Counts a row in or out, and says whether it has a rank.
  bool count(const History& rows, std::int64_t row, int change) {
    if (!rows.has_value(row)) return false;
    const bool is_nan = std::isnan(rows[row]);
    (is_nan ? nans : numbers) += change;
    return !is_nan;
  }

  bool has_ranks() const { return nans == 0 && numbers != 0; }
  std::optional<double> result_without_ranks() const { return nans != 0 ? std::optional(not_a_number) : std::nullopt; }

  std::int64_t numbers = 0, nans = 0;
};

/// Quantiles from a window's own values, for windows that hardly overlap.
class Selection {
public:
  explicit Selection(std::vector<double> shares) : shares_(std::move(shares)), neighbours_(shares_.size()) {}

  std::size_t size() const { return shares_.size(); }

  /// Sets a result for each share, from number `to` on.
  [[gnu::noinline]] void compute(const History& rows, std::int64_t first, std::int64_t width,
                                 rql::Output<std::optional<double>> out, std::size_t to) {
    const bool is_plain = rows.is_plain_from(first);
    const std::span values =
        is_plain ? std::span(&rows[first], static_cast<std::size_t>(width)) : without_nulls(rows, first, width);
    const bool has_nan = !is_plain && std::ranges::any_of(values, [](double value) { return std::isnan(value); });
    if (has_nan || values.empty()) {
      for (std::size_t i = 0; i < size(); ++i) out.set(to + i, has_nan ? std::optional(not_a_number) : std::nullopt);
      return;
    }
    wanted_.clear();
    for (std::size_t i = 0; i < size(); ++i) {
      const Position position(shares_[i], values.size());
      wanted_.push_back({position.rank, &neighbours_[i].first});
      if (position.part != 0) wanted_.push_back({position.rank + 1, &neighbours_[i].second});
    }
    if (size() > 1) std::ranges::sort(wanted_, {}, &RankFinder::Wanted::rank);
    finder_.find(values, wanted_);
    for (std::size_t i = 0; i < size(); ++i)
      out.set(to + i, Position(shares_[i], values.size()).between(neighbours_[i].first, neighbours_[i].second));
  }

private:
  std::span<const double> without_nulls(const History& rows, std::int64_t first, std::int64_t width) {
    values_.resize(width);
    std::size_t kept = 0;
    for (std::int64_t row = first; row < first + width; kept += rows.has_value(row++)) values_[kept] = rows[row];
    return std::span(values_).first(kept);
  }

  std::vector<double> shares_;
  std::vector<Neighbours> neighbours_;
  std::vector<double> values_;
  std::vector<RankFinder::Wanted> wanted_;
  RankFinder finder_;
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

  [[gnu::noinline]] void take(rql::Output<std::optional<double>> out, rql::Windows windows,
                              rql::Input<std::optional<double>> in) {
    in_four_lanes([&] {
      rows_.append(windows.first_row, in);
      compute(out, windows.first_end + 1 - width_, windows.step);
      rows_.forget_before(windows.first_row + std::ssize(in) - (covers_blocks_ ? width_ : 2 * width_));
    });
  }

protected:
  Quantile(rql::Settings settings, double q)
      : q_(q), width_(settings.width()), covers_blocks_(settings.covers_blocks()), selection_({q}) {
    settings.state({.quantile = q});
    constexpr std::size_t bytes_of_a_row = 4 * sizeof(double);
    settings.will_hold(width_ * (covers_blocks_ ? bytes_of_a_row : 2 * bytes_of_a_row + TwoHeaps::bytes_per_row));
    if (width_ <= widest_in_lanes && !covers_blocks_) settings.will_hold(RanksInLanes::bytes(width_));
    if (width_ <= widest_sorted && !covers_blocks_) settings.will_hold(2 * width_ * SortedSpan::bytes_per_row);
  }

private:
  /// Up to these, work in proportion to the width beats sorting, and the unpredictable branches of a heap.
  static constexpr std::int64_t widest_in_lanes = 160, widest_followed_in_lanes = 320;
  static constexpr std::int64_t narrowest_sorted = 100, widest_sorted = 1 << 20;

  /// The first window begins at `first`.
  void compute(rql::Output<std::optional<double>> out, std::int64_t first, std::int64_t step) {
    const bool are_sparse = covers_blocks_ || 4 * step >= width_;
    const std::int64_t rows = std::ssize(out) * step;
    if (width_ <= widest_in_lanes && step == 1 && rows >= 2 * width_ && rows_.is_plain_from(first))
      return slide_in_lanes(first, out);
    // A span sorts a whole window again. That costs about as much as following so many new rows would.
    const std::int64_t enough_rows = width_ <= widest_followed_in_lanes ? width_ : width_ / 7;
    if (!are_sparse && width_ > narrowest_sorted && width_ <= widest_sorted && rows >= enough_rows)
      return slide_through_sorted(first, step, out);
    for (std::size_t i = 0; i < out.size(); ++i, first += step)
      are_sparse ? selection_.compute(rows_, first, width_, out, i) : out.set(i, follow(first));
  }

  /// The longer a span, the less is sorted twice, but the further apart a window's members lie in it.
  void slide_through_sorted(std::int64_t first, std::int64_t step, rql::Output<std::optional<double>> out) {
    const std::int64_t width = width_, most = 6 * width / step;
    for (std::int64_t done = 0; done < std::ssize(out); first += most * step) {
      const std::int64_t end = std::min(done + most, std::ssize(out)), size = (end - done - 1) * step + width_;
      RankedWindow window = sorted_.sort(rows_, first, size);
      const bool is_plain = rows_.is_plain_from(first);
      Census census;
      Position position(q_, width_);
      for (std::int64_t row = 0, wanted = width_ - 1; row < size; ++row) {
        if (row >= width && (is_plain || census.count(rows_, first + row - width, -1))) window.leave(row - width);
        if (is_plain || census.count(rows_, first + row, 1)) window.enter(row);
        if (row != wanted) continue;
        wanted += step;
        if (!is_plain && !census.has_ranks()) {
          out.set(done++, census.result_without_ranks());
          continue;
        }
        if (!is_plain) position = Position(q_, census.numbers);
        const double below = window.at_rank(position.rank);
        out.data()[done++] = position.part == 0 ? below : position.between(below, window.next());
      }
    }
  }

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
      followed_ =
          Followed{width_ <= widest_followed_in_lanes ? Ranking(SortedLanes(width_)) : Ranking(TwoHeaps(width_)),
                   first,
                   first,
                   {}};
    Followed& window = *followed_;
    const auto move = [&](auto& ranking) -> std::optional<double> {
      for (; window.end < first + width_; ++window.end) {
        if (window.end - window.begin == width_)
          if (const std::int64_t row = window.begin++; window.census.count(rows_, row, -1)) ranking.leave(rows_[row]);
        if (window.census.count(rows_, window.end, 1)) ranking.enter(rows_[window.end]);
      }
      if (!window.census.has_ranks()) return window.census.result_without_ranks();
      const Position position(q_, window.census.numbers);
      const auto [below, above] = ranking.around(position.rank);
      return position.between(below, above);
    };
    return std::visit(move, window.ranking);
  }

  using Ranking = std::variant<SortedLanes, TwoHeaps>;

  struct Followed {
    Ranking ranking;
    std::int64_t begin;
    std::int64_t end;
    Census census;
  };

  double q_;
  std::int64_t width_;
  bool covers_blocks_;
  Selection selection_;
  History rows_;
  std::optional<RanksInLanes> in_lanes_;
  SortedSpan sorted_;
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
    settings.will_hold(width_ * 4 * sizeof(double));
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
