// argmin and argmax: when the first extreme came. As in NumPy, a NaN is beyond every number.
#include <bit>
#include <cmath>

#include "../common/blocks.hpp"
#include "../common/lanes.hpp"

namespace {

template <bool greatest>
class Position {
  using Rows = rql::Input<std::optional<double>>;

public:
  /// The key is greater the more extreme the value is. Whole numbers can be compared and chosen without a branch, which
  /// noise would make unpredictable.
  struct Summary {
    std::uint64_t key = 0;
    std::uint64_t index_bits = 0;
  };

  explicit Position(rql::Settings settings)
      : seconds_(static_cast<double>(settings.interval().numerator())),
        records_(static_cast<double>(settings.interval().denominator())) {}

  static Summary of(double index, double x) { return {key_of(x), std::bit_cast<std::uint64_t>(index)}; }

  static Summary merge(Summary older, Summary newer) {
    const std::uint64_t if_newer = 0 - std::uint64_t{newer.key > older.key};
    return {std::max(older.key, newer.key), older.index_bits ^ ((older.index_bits ^ newer.index_bits) & if_newer)};
  }

  /// The time has the very bits of time().
  std::optional<double> result(Summary best) const {
    if (best.key == 0) return std::nullopt;
    return std::bit_cast<double>(best.index_bits) * seconds_ / records_;
  }

  static std::optional<std::size_t> pick(std::size_t first, std::size_t end, const Rows& index, const Rows& x) {
    std::optional<std::size_t> best;
    const auto consider = [&](std::size_t row) {
      if (!best || key_of(x.data()[row]) > key_of(x.data()[*best])) best = row;
    };
    for (std::size_t gap = 0; first < end; first = gap + 1) {
      gap = next_null(index.valid(), first, next_null(x.valid(), first, end));
      std::optional<std::size_t> found;
      if (gap - first >= 2 * lane_count) in_four_lanes([&] { found = search(x.data(), first, gap); });
      if (found) consider(*found);
      for (std::size_t row = first; !found && row < gap; ++row) consider(row);
    }
    return best;
  }

private:
  /// Never 0, and the same for 0 and -0.
  static std::uint64_t key_of(double x) {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
    const auto bits = std::bit_cast<std::uint64_t>(greatest ? x + 0.0 : 0.0 - x);
    return std::isnan(x) ? ~std::uint64_t{0} : bits ^ ((0 - (bits >> 63U)) | sign);
  }

  /// Each lane finds the first extreme of its own rows. Gives nothing if a value is not finite.
  static std::optional<std::size_t> search(const double* x, std::size_t first, std::size_t end) {
    const auto beats = [](Lanes newer, Lanes older) { return greatest ? newer > older : newer < older; };
    Lanes best = load(x + first), zeros = best * 0, rows{};
    for (std::size_t next = first + lane_count; next < end; next += lane_count) {
      const std::size_t at = std::min(next, end - lane_count);
      const Lanes values = load(x + at);
      rows = beats(values, best) ? in_all_lanes(static_cast<double>(static_cast<std::int64_t>(at - first))) : rows;
      best = beats(values, best) ? values : best;
      zeros += values * 0;
    }
    if (!all_of(zeros == 0)) return std::nullopt;
    rows += Lanes{0, 1, 2, 3};
    const auto meet = [&](Lanes other, Lanes other_rows) {
      rows = (beats(other, best) | ((other == best) & (other_rows < rows))) ? other_rows : rows;
      best = beats(other, best) ? other : best;
    };
    meet(__builtin_shufflevector(best, best, 2, 3, 0, 1), __builtin_shufflevector(rows, rows, 2, 3, 0, 1));
    meet(__builtin_shufflevector(best, best, 1, 0, 3, 2), __builtin_shufflevector(rows, rows, 1, 0, 3, 2));
    return first + static_cast<std::size_t>(rows[0]);
  }

  double seconds_;
  double records_;
};

using ArgMin = Picking<Position<false>, double, double, double>;
using ArgMax = Picking<Position<true>, double, double, double>;

} // namespace

RQL_AGGREGATE(argmin, ArgMin, rql::takes_index(), rql::arguments("x : w"),
              rql::summary("The time of the first least value."))
RQL_AGGREGATE(argmax, ArgMax, rql::takes_index(), rql::arguments("x : w"),
              rql::summary("The time of the first greatest value."))
