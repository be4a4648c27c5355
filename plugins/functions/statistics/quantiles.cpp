// median and quantile, which interpolate between the two nearest values as NumPy does. Ranks are exact, so the three
// ways of finding them give the same bits, and each batch may take the one that is fastest for it.
#include <cmath>
#include <cstring>
#include <variant>

#include <rql/aggregate.hpp>

#include "../common/settings.hpp"
#include "ranking.hpp"
#include "ranks_in_lanes.hpp"

namespace {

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

/// The latest rows, by index.
class History {
public:
  void append(std::int64_t first, rql::Input<std::optional<double>> in) {
    first_ = first - std::ssize(values_);
    values_.insert(values_.end(), in.data(), in.data() + in.size());
    // Adding 0 turns -0 into 0. They compare equal, so which of them came out would depend on the way.
    std::int64_t has_nan = 0;
    for (double& x : std::span(values_).last(in.size())) has_nan |= std::int64_t{std::isnan(x += 0.0)};
    valid_.resize(values_.size(), 1);
    if (in.valid() != nullptr) std::copy_n(in.valid(), in.size(), valid_.end() - std::ssize(in));
    if (has_nan != 0 || (in.valid() != nullptr && std::memchr(in.valid(), 0, in.size()) != nullptr))
      plain_from_ = first + std::ssize(in);
  }

  /// Rows are erased only when that at least halves them.
  void forget_before(std::int64_t index) {
    const std::int64_t count = index - first_;
    if (2 * count < std::ssize(values_)) return;
    values_.erase(values_.begin(), values_.begin() + count);
    valid_.erase(valid_.begin(), valid_.begin() + count);
  }

  bool has_value(std::int64_t index) const { return valid_[index - first_] != 0; }
  const double& operator[](std::int64_t index) const { return values_[index - first_]; }
  /// Whether no row from this one on is NULL or a NaN.
  bool is_plain_from(std::int64_t index) const { return index >= plain_from_; }

private:
  std::vector<double> values_;
  std::vector<std::uint8_t> valid_;
  std::int64_t first_ = 0;
  std::int64_t plain_from_ = std::numeric_limits<std::int64_t>::min();
};

class Quantile {
public:
  explicit Quantile(rql::Settings settings) : Quantile(settings, plain_number(settings, 0, "a share of the values")) {
    if (!(q_ >= 0 && q_ <= 1))
      settings.refuse(
          0, rql::format("a quantile must be from 0 to 1, not {}\nthe 95th percentile is the quantile 0.95", q_));
  }

  void take(rql::Output<std::optional<double>> out, rql::Windows windows, rql::Input<std::optional<double>> in) {
    rows_.append(windows.first_row, in);
    std::int64_t first = windows.first_end + 1 - width_;
    if (is_narrow() && windows.step == 1 && std::ssize(out) >= 2 * width_ && rows_.is_plain_from(first)) {
      slide_in_lanes(first, out);
    } else {
      const bool are_sparse = covers_blocks_ || 4 * windows.step >= width_;
      for (std::size_t i = 0; i < out.size(); ++i, first += windows.step)
        out.set(i, are_sparse ? select(first) : follow(first));
    }
    rows_.forget_before(windows.first_row + std::ssize(in) - (covers_blocks_ ? width_ : 2 * width_));
  }

protected:
  Quantile(rql::Settings settings, double q)
      : q_(q), width_(settings.width()), covers_blocks_(settings.covers_blocks()) {
    constexpr std::size_t bytes_of_a_row = 3 * sizeof(double);
    settings.will_hold(width_ * (covers_blocks_ ? bytes_of_a_row : 2 * bytes_of_a_row + TwoHeaps::bytes_per_row));
    if (is_narrow() && !covers_blocks_) settings.will_hold(RanksInLanes::bytes(width_));
  }

private:
  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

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

  /// From the window's own values, for windows that hardly overlap.
  std::optional<double> select(std::int64_t first) {
    values_.clear();
    values_.reserve(width_);
    for (std::int64_t row = first; row < first + width_; ++row) {
      if (!rows_.has_value(row)) continue;
      if (std::isnan(rows_[row])) return nan;
      values_.push_back(rows_[row]);
    }
    if (values_.empty()) return std::nullopt;
    const Position position(q_, values_.size());
    const auto below = values_.begin() + static_cast<std::ptrdiff_t>(position.rank);
    std::nth_element(values_.begin(), below, values_.end());
    return position.part == 0 ? *below : position.between(*below, *std::min_element(below + 1, values_.end()));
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
      if (window.nans != 0) return nan;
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
  History rows_;
  std::optional<RanksInLanes> in_lanes_;
  std::vector<double> values_;
  std::optional<Followed> followed_;
};

struct Median : Quantile {
  explicit Median(rql::Settings settings) : Quantile(settings, 0.5) {}
};

} // namespace

RQL_AGGREGATE(median, Median, rql::arguments("x : w"), rql::summary("The middle value, or the mean of the middle two."))

RQL_AGGREGATE(quantile, Quantile, rql::arguments("x, q : w"),
              rql::summary("The value below which the share q of the values lies."))
