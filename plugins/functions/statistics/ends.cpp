// count, first and last: aggregates of any type.
#include <deque>
#include <string>
#include <utility>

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
          valid == nullptr ? static_cast<std::int64_t>(count) : std::count(valid + first, valid + first + count, 1);
    };
    blocks_.cut(windows, rows, out.size(), add, [&](std::optional<std::size_t> result) {
      if (result) out.set(*result, static_cast<std::int32_t>(values_));
      values_ = 0;
    });
  }

  /// With each row the count goes up by one if a value enters the window, and down by one if a value leaves it. So it
  /// follows a straight line until a run of values or of NULLs ends, at either end of the window.
  [[gnu::noinline]] void slide(rql::Output<std::int32_t> out, rql::Windows windows, const std::uint8_t* valid,
                               std::size_t rows) {
    std::int64_t done = 0;
    std::int64_t index = windows.first_row;
    for (std::size_t row = 0; row < rows;) {
      const bool enters = valid == nullptr || valid[row] != 0;
      if (enters != std::exchange(value_enters_, enters)) turns_.push_back(index + width_);
      row = enters ? next_null(valid, row, rows) : next_value(valid, row, rows);
      for (const std::int64_t run_end = windows.first_row + static_cast<std::int64_t>(row); index < run_end;) {
        if (!turns_.empty() && turns_.front() == index) {
          turns_.pop_front();
          value_leaves_ = !value_leaves_;
        }
        const std::int64_t line_end = turns_.empty() ? run_end : std::min(run_end, turns_.front());
        const std::int64_t slope = std::int64_t{enters} - std::int64_t{value_leaves_};
        const std::int64_t span = line_end - windows.first_end;
        const std::int64_t due =
            std::min(windows.step == 1 ? span : (span + windows.step - 1) / windows.step, std::ssize(out));
        const std::int64_t at_first_end = values_ + slope * (windows.first_end - index + 1);
        for (; done < due; ++done)
          out.data()[done] = static_cast<std::int32_t>(at_first_end + slope * windows.step * done);
        values_ += slope * (line_end - index);
        index = line_end;
      }
    }
  }

  std::int64_t width_;
  bool covers_blocks_;
  BlockCutter blocks_;
  std::int64_t values_ = 0;
  /// Whether the last row brought a value into the window, and whether it pushed one out.
  bool value_enters_ = false;
  bool value_leaves_ = false;
  /// The indices at which the second of those will change.
  std::deque<std::int64_t> turns_;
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
