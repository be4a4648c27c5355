// The summaries of the blocks of EVERY, four at a time. summaries.hpp says what a Summary is.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "blocks.hpp"
#include "summary_lanes.hpp"

/// The rows whose position in the block leaves the remainder k have a summary of their own, which for one signal is
/// lane k. They are summed up a chunk at a time, so that rounding errors do not pile up over a long block.
template <class Summary>
class BlockLanes {
  using Row = typename Summary::Row;

public:
  static constexpr std::size_t bytes_for_a_slot = 2 * sizeof(Summary);

  BlockLanes(typename Summary::Statistic statistic, BlockCutter blocks, std::size_t width, std::size_t slots)
      : statistic_(statistic), blocks_(blocks), width_(width), slots_(slots),
        groups_((slots + lane_count - 1) / lane_count), latest_(slots == 1 ? 1 : lane_count * groups_),
        totals_(width > chunk ? latest_.size() : 0) {}

  void take(Results out, rql::Windows windows, const Operands<Row::arity> in) {
    const bool has_nulls = in.has_nulls(0, in.size);
    const auto add = [&](std::size_t first, std::size_t rows, std::size_t position) {
      for (std::size_t count = 0; rows > 0; first += count, rows -= count, position += count) {
        if (position % chunk == 0 && position != 0)
          for (std::size_t i = 0; i < latest_.size(); ++i) totals_[i] = total(i), latest_[i] = Summary{};
        count = std::min(rows, chunk - position % chunk);
        const bool has_gaps = has_nulls && in.has_nulls(first * slots_, (first + count) * slots_);
        slots_ == 1 ? add_times(in, has_gaps, first, first + count, position)
                    : add_slots(in, has_gaps, first, first + count, position);
      }
    };
    const auto finish = [&](std::optional<std::size_t> result) {
      for (std::size_t group = 0; result && group < groups_; ++group) {
        const Outcome outcome = whole_block(group).result(statistic_);
        const std::size_t slot = group * lane_count;
        deliver({with_plain_nan(outcome.value), outcome.exists}, std::min(lane_count, slots_ - slot), out,
                *result * slots_ + slot);
      }
      latest_[0] = Summary{};
      if (slots_ > 1) std::ranges::fill(latest_, Summary{});
      std::ranges::fill(totals_, Summary{});
    };
    const auto take_whole = [&](std::size_t first, std::size_t result, std::size_t blocks) {
      std::size_t done = 0;
      for (; slots_ == 1 && width_ <= longest_short_block && done + lane_count <= blocks; done += lane_count) {
        const Outcome outcome = four_blocks(in, has_nulls, first + done * width_).result(statistic_);
        deliver({with_plain_nan(outcome.value), outcome.exists}, lane_count, out, result + done);
      }
      return done;
    };
    blocks_.cut(windows, in.size / slots_, out.size() / slots_, add, finish, take_whole);
  }

private:
  static constexpr std::size_t chunk = 512;
  static constexpr std::size_t longest_short_block = 80;

  /// To begin and finish a short block costs more than its rows do, so there the lanes are four blocks of one signal.
  Summary four_blocks(const Operands<Row::arity>& in, bool has_gaps, std::size_t first) const {
    Summary parts[lane_count];
#pragma GCC unroll 1
    for (std::size_t remainder = 0; remainder < lane_count; ++remainder) {
      Summary part{};
      for (std::size_t row = remainder; row < width_; row += lane_count)
        part = part.with(in.apart(first + row, width_, has_gaps));
      assign(parts[remainder], part);
    }
    return parts[0].merge(parts[1]).merge(parts[2].merge(parts[3]));
  }

  void add_times(const Operands<Row::arity>& in, bool has_gaps, std::size_t at, std::size_t end, std::size_t position) {
    Summary summary = latest_[0];
    for (std::size_t lane = position % lane_count; at < end; lane = 0) {
      for (; lane == 0 && !has_gaps && at + lane_count <= end; at += lane_count)
        summary = summary.with(in.template four<false>(at));
      for (; lane == 0 && at + lane_count <= end; at += lane_count) summary = summary.with(in.template four<true>(at));
      const std::size_t count = std::min(lane_count - lane, end - at);
      if (count != 0) summary = summary.with(in.some(at, count, lane));
      at += count;
    }
    latest_[0] = summary;
  }

  void add_slots(const Operands<Row::arity>& in, bool has_gaps, std::size_t row, std::size_t end,
                 std::size_t position) {
    for (const std::size_t slots = slots_; row < end; ++row, ++position) {
      Summary* summary = &latest_[position % lane_count * groups_];
      std::size_t at = row * slots;
      const std::size_t last = at + slots;
      for (; !has_gaps && at + lane_count <= last; at += lane_count, ++summary)
        *summary = summary->with(in.template four<false>(at));
      for (; at < last; at += lane_count, ++summary)
        *summary = summary->with(at + lane_count <= last ? in.template four<true>(at) : in.some(at, last - at));
    }
  }

  Summary total(std::size_t i) const { return totals_.empty() ? latest_[i] : latest_[i].merge(totals_[i]); }

  /// Remainders 0 and 1 merged with 2 and 3. For one signal that is in the first lane.
  Summary whole_block(std::size_t group) const {
    if (slots_ == 1) {
      const Summary all = total(0), pairs = all.merge(with_lanes_swapped<1>(all));
      return pairs.merge(with_lanes_swapped<2>(pairs));
    }
    Summary pairs[2];
#pragma GCC unroll 1
    for (std::size_t k = 0; k < 2; ++k)
      pairs[k] = total(2 * k * groups_ + group).merge(total((2 * k + 1) * groups_ + group));
    return pairs[0].merge(pairs[1]);
  }

  template <int distance>
  static Summary with_lanes_swapped(const Summary& summary) {
    auto members = std::bit_cast<Members<Summary>>(summary);
    for (Lanes& each : members.all)
      each = __builtin_shufflevector(each, each, distance, 1 ^ distance, 2 ^ distance, 3 ^ distance);
    return std::bit_cast<Summary>(members);
  }

  typename Summary::Statistic statistic_;
  BlockCutter blocks_;
  std::size_t width_, slots_, groups_;
  /// Of this chunk and of the earlier ones. A wide column has, for each remainder, one for each group of slots.
  std::vector<Summary> latest_, totals_;
};
