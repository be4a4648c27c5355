// count, first and last: aggregates of any type.
#include <deque>
#include <string>

#include "../common/blocks.hpp"
#include "../common/lanes.hpp"

namespace {

template <class T>
class Count {
public:
  explicit Count(rql::Settings settings)
      : width_(settings.width()), covers_blocks_(settings.covers_blocks()), blocks_(settings) {
    if (!covers_blocks_) settings.will_hold(width_ * sizeof(std::int64_t));
  }

  void take(rql::Output<std::int32_t> out, rql::Windows windows, rql::Input<std::optional<T>> in) {
    covers_blocks_ ? count_blocks(out, windows, in.valid(), in.size()) : slide(out, windows, in.valid(), in.size());
  }

private:
  void count_blocks(rql::Output<std::int32_t> out, rql::Windows windows, const std::uint8_t* valid, std::size_t rows) {
    const auto add = [&](std::size_t first, std::size_t count, std::size_t) {
      values_ +=
          valid == nullptr ? count : static_cast<std::size_t>(std::count(valid + first, valid + first + count, 1));
    };
    blocks_.cut(windows, rows, out.size(), add, [&](std::optional<std::size_t> result) {
      if (result) out.set(*result, static_cast<std::int32_t>(values_));
      values_ = 0;
    });
  }

  /// The count stays the same until a NULL enters or leaves.
  [[gnu::noinline]] void slide(rql::Output<std::int32_t> out, rql::Windows windows, const std::uint8_t* valid,
                               std::size_t rows) {
    std::size_t gap = next_null(valid, 0, rows);
    const auto index_of = [&](std::size_t row) { return windows.first_row + static_cast<std::int64_t>(row); };
    const auto move_to = [&](std::int64_t end) {
      for (; gap < rows && index_of(gap) <= end; gap = next_null(valid, gap + 1, rows)) nulls_.push_back(index_of(gap));
      while (!nulls_.empty() && nulls_.front() <= end - width_) nulls_.pop_front();
    };
    for (std::int64_t done = 0, same = 0; done < std::ssize(out); done += same) {
      const std::int64_t end = windows.first_end + done * windows.step;
      move_to(end);
      const std::int64_t change = std::min(index_of(gap), nulls_.empty() ? index_of(rows) : nulls_.front() + width_);
      same = std::min((change - end + windows.step - 1) / windows.step, std::ssize(out) - done);
      std::fill_n(out.data() + done, same, static_cast<std::int32_t>(width_ - std::ssize(nulls_)));
    }
    move_to(index_of(rows) - 1);
  }

  std::int64_t width_;
  bool covers_blocks_;
  BlockCutter blocks_;
  std::size_t values_ = 0;
  /// The indices of those in the window.
  std::deque<std::int64_t> nulls_;
};

template <class T, bool is_last>
struct End {
  /// A std::optional would be copied through memory.
  struct Summary {
    T value{};
    bool exists = false;
  };

  explicit End(rql::Settings) {}
  static Summary of(T x) { return {std::move(x), true}; }
  static Summary merge(Summary older, Summary newer) {
    if (is_last ? newer.exists : !older.exists) older.value = std::move(newer.value);
    return {std::move(older.value), older.exists || newer.exists};
  }
  static std::optional<T> result(Summary held) {
    return held.exists ? std::optional(std::move(held.value)) : std::nullopt;
  }

  static std::optional<std::size_t> pick(std::size_t first, std::size_t end, const rql::Input<std::optional<T>>& in) {
    for (std::size_t k = 0; k < end - first; ++k)
      if (const std::size_t row = is_last ? end - 1 - k : first + k; in[row]) return row;
    return std::nullopt;
  }
};

template <class T>
using First = Picking<End<T, false>, T, T>;
template <class T>
using Last = Picking<End<T, true>, T, T>;

} // namespace

RQL_AGGREGATE(count, Count<double>, rql::overloads<Count<std::string_view>>(), rql::arguments("x : w"),
              rql::summary("How many values are not NULL."))

RQL_AGGREGATE(first, First, rql::overloads<First<std::string>>(), rql::keeps_width(), rql::arguments("x : w"),
              rql::summary("The oldest value that is not NULL."))

RQL_AGGREGATE(last, Last, rql::overloads<Last<std::string>>(), rql::keeps_width(), rql::arguments("x : w"),
              rql::summary("The newest value that is not NULL."))
