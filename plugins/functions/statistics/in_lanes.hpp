// An aggregate that merges summaries as the SDK does, but four at a time and without branches. A Summary is a struct of
// Lanes that is empty when they are all 0, and whose merges commute:
//
//   static Summary of(Lanes x, Lanes count);     The count is 1 for a value. For a NULL, both are 0.
//   Summary with(Lanes x, Lanes count) const;    A cheaper way to merge with one row.
//   Summary merge(Summary) const;
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <variant>
#include <vector>

#include <rql/aggregate.hpp>

#include "../common/lanes.hpp"

using Rows = rql::Input<std::optional<double>>;
using Results = rql::Output<std::optional<double>>;

struct alignas(32) Outcome {
  Lanes value;
  Mask exists;
};

/// Rows in the form that `Summary::of` takes.
template <std::size_t capacity>
struct StagedRows {
  alignas(32) std::array<double, capacity> values{};
  alignas(32) std::array<double, capacity> counts{};

  void copy(std::size_t to, const Rows& rows, std::size_t first, std::size_t count) {
    std::copy_n(rows.data() + first, count, &values[to]);
    if (const std::uint8_t* const valid = rows.valid()) {
      for (std::size_t i = 0; i < count; ++i) counts[to + i] = valid[first + i];
      for (std::size_t i = to; i < to + count; ++i) values[i] = counts[i] != 0 ? values[i] : 0;
    } else {
      std::fill_n(&counts[to], count, 1.0);
    }
  }

  bool has_gap(std::size_t end) const { return std::find(counts.data(), &counts[end], 0) != &counts[end]; }

  /// Knowing that there are no NULLs saves much of a summary's arithmetic, and changes none of its bits.
  template <bool has_gaps>
  Lanes counts_at(std::size_t first) const {
    return has_gaps ? load(&counts[first]) : in_all_lanes(1);
  }

  /// A summary of one row in each lane.
  template <class Summary, bool has_gaps>
  Summary at(std::size_t first) const {
    return Summary::of(load(&values[first]), counts_at<has_gaps>(first));
  }

  /// A summary with one more row in each lane.
  template <bool has_gaps, class Summary>
  Summary extend(const Summary& summary, std::size_t first) const {
    return summary.with(load(&values[first]), counts_at<has_gaps>(first));
  }
};

/// Sliding windows. Time goes in groups of four rows, which begin at multiples of 4, and lane k computes the window
/// that ends with row k of each group. A width of 4m + r is m quads, which are four consecutive rows, and then r single
/// rows:
///
///     width 9, lane 1     [5 6 7 8] [9 10 11 12] 13
///     its next window               [9 10 11 12] [13 14 15 16] 17
///
/// So in each lane a window of m quads slides by one quad with each group. That is done by the SDK's method: time is
/// cut into pieces of m groups, and a window is an end of one piece merged with a beginning of the next. A lane reads
/// only the rows of its own window, in an order that depends only on its index.
template <class Summary, Outcome (*finish)(const Summary&)>
class SlidingLanes {
public:
  explicit SlidingLanes(rql::Settings settings)
      : quads_(static_cast<std::size_t>(settings.width()) / lane_count),
        singles_(static_cast<std::size_t>(settings.width()) % lane_count) {
    settings.will_hold((quads_ + 1) * sizeof(Summary));
  }

  void take(Results out, rql::Windows windows, Rows in) {
    if (pieces_.empty()) start(windows.first_row);
    const auto step = static_cast<std::size_t>(windows.step);
    auto end = static_cast<std::size_t>(windows.first_end - windows.first_row);
    for (std::size_t first = 0, done = 0; first < in.size();) {
      const std::size_t count = std::min(in.size() - first, chunk - waiting_);
      rows_.copy(history + waiting_, in, first, count);
      const bool has_gaps = in.valid() != nullptr || rows_.has_gap(history + waiting_);
      const bool has_all = has_gaps ? slide<true>(waiting_ + count) : slide<false>(waiting_ + count);
      if (done < out.size() && end < first + count) {
        const std::size_t wanted = std::min(out.size() - done, (first + count - end + step - 1) / step);
        deliver(out, done, wanted, end - first + waiting_, step, has_all);
        done += wanted;
        end += wanted * step;
      }
      keep_history(waiting_ + count);
      first += count;
    }
  }

private:
  static constexpr std::size_t chunk = 512;
  /// A group's oldest quad begins at most 6 rows before it.
  static constexpr std::size_t history = 8;

  void start(std::int64_t first_row) {
    const auto piece = static_cast<std::int64_t>(std::max<std::size_t>(quads_, 1) * lane_count);
    const auto row = static_cast<std::size_t>((first_row % piece + piece) % piece);
    pieces_.resize(quads_ + 1);
    position_ = row / lane_count;
    waiting_ = row % lane_count;
  }

  /// Computes the windows that end with the staged rows, and says whether all have a result. A last group that is not
  /// whole leaves no trace, and is computed again when it has more rows.
  template <bool has_gaps>
  bool slide(std::size_t rows) {
    Summary* const pieces = pieces_.data();
    const std::size_t quads = quads_;
    const std::size_t singles = singles_;
    Summary beginning = beginning_;
    std::size_t position = position_;
    Mask has_all = Lanes{} == Lanes{};
    for (std::size_t first = 0; first < rows; first += lane_count) {
      Summary window{};
      if (quads != 0) {
        const std::size_t oldest = history + first - singles - 3;
        Summary quad = rows_.template at<Summary, has_gaps>(oldest);
        for (std::size_t k = 1; k < lane_count; ++k) quad = rows_.template extend<has_gaps>(quad, oldest + k);
        const Summary grown = beginning.merge(quad);
        window = pieces[position + 1].merge(grown);
        if (first + lane_count <= rows) {
          pieces[position] = quad;
          beginning = grown;
          if (++position == quads) {
            turn_into_ends(pieces, quads);
            beginning = Summary{};
            position = 0;
          }
        }
      }
      for (std::size_t back = 0; back < singles; ++back)
        window = rows_.template extend<has_gaps>(window, history + first - back);
      const Outcome outcome = finish(window);
      store(&results_[first], with_plain_nan(outcome.value));
      std::memcpy(&has_results_[first], &outcome.exists, sizeof outcome.exists);
      has_all &= outcome.exists;
    }
    beginning_ = beginning;
    position_ = position;
    return (has_all[0] & has_all[1] & has_all[2] & has_all[3]) != 0;
  }

  static void turn_into_ends(Summary* piece, std::size_t quads) {
    Summary end = piece[quads - 1];
    for (std::size_t i = quads - 1; i > 1; --i) piece[i - 1] = end = piece[i - 1].merge(end);
  }

  void deliver(Results out, std::size_t to, std::size_t count, std::size_t from, std::size_t step, bool has_all) const {
    if (step == 1 && has_all) {
      std::copy_n(&results_[from], count, out.data() + to);
      return;
    }
    for (std::size_t i = 0; i < count; ++i, from += step) {
      out.data()[to + i] = results_[from];
      out.valid()[to + i] = has_results_[from] != 0;
    }
  }

  void keep_history(std::size_t rows) {
    waiting_ = rows % lane_count;
    for (auto* const each : {rows_.values.data(), rows_.counts.data()})
      std::memmove(each, each + rows - waiting_, (history + lane_count) * sizeof(double));
  }

  std::size_t quads_;
  std::size_t singles_;
  /// The quads of this piece so far; then the ends of the last piece that are still needed; then an empty summary.
  std::vector<Summary> pieces_;
  std::size_t position_ = 0;
  Summary beginning_{};
  /// The history, then the `waiting_` rows of a group that is not whole.
  StagedRows<history + chunk + lane_count> rows_;
  std::size_t waiting_ = 0;
  alignas(32) std::array<double, chunk> results_{};
  alignas(32) std::array<std::int64_t, chunk> has_results_{};
};

/// The rows of a block that are summed up before they are merged with the rest.
inline constexpr std::size_t block_chunk = 512;

/// The blocks of EVERY. Lane k sums up the rows whose position in the block leaves the remainder k, a chunk at a time,
/// which also keeps rounding errors from piling up over a long block.
template <class Summary, Outcome (*finish)(const Summary&)>
class BlockLanes {
public:
  explicit BlockLanes(rql::Settings settings)
      : width_(static_cast<std::size_t>(settings.width())), rows_left_(width_) {}

  void take(Results out, rql::Windows windows, Rows in) {
    std::int64_t end = windows.first_end - windows.first_row;
    for (std::size_t first = 0, done = 0; first < in.size();) {
      // A block may end early.
      if (done < out.size()) rows_left_ = std::min(rows_left_, static_cast<std::size_t>(end + 1) - first);
      const std::size_t count = std::min({in.size() - first, chunk - waiting_, rows_left_});
      rows_.copy(waiting_, in, first, count);
      first += count;
      waiting_ += count;
      rows_left_ -= count;
      if (waiting_ == chunk || rows_left_ == 0) merge_chunk();
      if (rows_left_ != 0) continue;
      if (done < out.size() && end + 1 == static_cast<std::int64_t>(first)) {
        const Summary pairs = total_.merge(with_lanes_swapped<1>(total_));
        const Outcome outcome = finish(pairs.merge(with_lanes_swapped<2>(pairs)));
        out.set(done++, outcome.exists[0] != 0 ? std::optional(with_plain_nan(outcome.value)[0]) : std::nullopt);
        end += windows.step;
      }
      total_ = Summary{};
      rows_left_ = width_;
    }
  }

private:
  static constexpr std::size_t chunk = block_chunk;

  void merge_chunk() {
    for (; waiting_ % lane_count != 0; ++waiting_) rows_.values[waiting_] = rows_.counts[waiting_] = 0;
    Summary summary{};
    for (std::size_t first = 0; first < waiting_; first += lane_count)
      summary = rows_.template extend<true>(summary, first);
    total_ = summary.merge(total_);
    waiting_ = 0;
  }

  template <int distance>
  static Summary with_lanes_swapped(const Summary& summary) {
    auto numbers = std::bit_cast<std::array<double, sizeof(Summary) / sizeof(double)>>(summary);
    const auto before = numbers;
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = before[i ^ distance];
    return std::bit_cast<Summary>(numbers);
  }

  std::size_t width_;
  std::size_t rows_left_;
  Summary total_{};
  StagedRows<chunk> rows_;
  std::size_t waiting_ = 0;
};

/// The blocks of EVERY over a wide column. The lanes are slots. Each has the four summaries that BlockLanes has in its
/// lanes, and merges them in the same order, so that the bits do not depend on whether a column is wide.
template <class Summary, Outcome (*finish)(const Summary&)>
class WideBlockLanes {
public:
  static constexpr std::size_t bytes_for_a_slot = 2 * sizeof(Summary);

  WideBlockLanes(std::size_t width, std::size_t slots)
      : width_(width), slots_(slots), groups_((slots + lane_count - 1) / lane_count), latest_(lane_count * groups_),
        totals_(width > block_chunk ? latest_.size() : 0) {}

  void take(Results out, rql::Windows windows, Rows in) {
    std::int64_t row = windows.first_row, end = windows.first_end;
    for (std::size_t first = 0, done = 0; first < in.size();) {
      // A block may end early.
      const std::size_t left =
          std::min(width_ - position_, done < out.size() ? static_cast<std::size_t>(end + 1 - row) : width_);
      const std::size_t count = std::min({(in.size() - first) / slots_, left, block_chunk - position_ % block_chunk});
      add_rows(in, first, count);
      first += count * slots_;
      row += static_cast<std::int64_t>(count);
      position_ += count;
      if (count == left) {
        if (done < out.size() && row == end + 1) {
          deliver(out, done);
          done += slots_;
          end += windows.step;
        }
        std::ranges::fill(latest_, Summary{});
        std::ranges::fill(totals_, Summary{});
        position_ = 0;
      } else if (position_ % block_chunk == 0) {
        for (std::size_t i = 0; i < latest_.size(); ++i) totals_[i] = total(i), latest_[i] = Summary{};
      }
    }
  }

private:
  void add_rows(Rows in, std::size_t first, std::size_t count) {
    const std::size_t slots = slots_, groups = groups_;
    Summary* const latest = latest_.data();
    for (std::size_t position = position_, end = position + count; position < end; ++position, first += slots)
      add_row(in.data() + first, in.valid() != nullptr ? in.valid() + first : nullptr, slots,
              latest + position % lane_count * groups);
  }

  static void add_row(const double* x, const std::uint8_t* valid, std::size_t slots, Summary* summaries) {
    std::size_t slot = 0;
    for (; valid == nullptr && slot + lane_count <= slots; slot += lane_count, ++summaries)
      *summaries = summaries->with(load(x + slot), in_all_lanes(1));
    for (; slot < slots; slot += lane_count, ++summaries) {
      const auto count = [&](std::size_t k) -> double {
        return slot + k < slots && (valid == nullptr || valid[slot + k] != 0);
      };
      const auto value = [&](std::size_t k) { return x[std::min(slot + k, slots - 1)]; };
      const Lanes counts{count(0), count(1), count(2), count(3)};
      *summaries = summaries->with(counts != 0 ? Lanes{value(0), value(1), value(2), value(3)} : Lanes{}, counts);
    }
  }

  Summary total(std::size_t i) const { return latest_[i].merge(totals_.empty() ? Summary{} : totals_[i]); }

  void deliver(Results out, std::size_t to) const {
    for (std::size_t group = 0; group < groups_; ++group) {
      const auto pair = [&](std::size_t k) {
        return total(k * groups_ + group).merge(total((k + 1) * groups_ + group));
      };
      const Outcome outcome = finish(pair(0).merge(pair(2)));
      const Lanes values = with_plain_nan(outcome.value);
      for (std::size_t lane = 0, slot = group * lane_count; lane < lane_count && slot < slots_; ++lane, ++slot) {
        out.data()[to + slot] = values[lane];
        out.valid()[to + slot] = outcome.exists[lane] != 0;
      }
    }
  }

  std::size_t width_, slots_, groups_;
  std::size_t position_ = 0;
  /// Of this chunk and of the earlier ones: for each remainder of the position, a summary for each group of slots.
  std::vector<Summary> latest_, totals_;
};

template <class Summary, Outcome (*finish)(const Summary&)>
class InLanes {
public:
  explicit InLanes(rql::Settings settings)
      : width_(static_cast<std::size_t>(settings.width())),
        method_(settings.covers_blocks() ? Method(Blocks(settings)) : Method(Sliding(settings))) {
    if (!settings.covers_blocks()) return;
    settings.takes_all_slots(WideBlocks::bytes_for_a_slot);
    settings.may_end_early();
  }

  void start(std::size_t slots) {
    if (slots > 1) method_ = WideBlocks(width_, slots);
  }

  void take(Results out, rql::Windows windows, Rows in) {
    if (auto* const blocks = std::get_if<Blocks>(&method_)) return blocks->take(out, windows, in);
    if (auto* const blocks = std::get_if<WideBlocks>(&method_)) return blocks->take(out, windows, in);
    std::get<Sliding>(method_).take(out, windows, in);
  }

private:
  using Blocks = BlockLanes<Summary, finish>;
  using WideBlocks = WideBlockLanes<Summary, finish>;
  using Sliding = SlidingLanes<Summary, finish>;
  using Method = std::variant<Blocks, WideBlocks, Sliding>;

  std::size_t width_;
  Method method_;
};
