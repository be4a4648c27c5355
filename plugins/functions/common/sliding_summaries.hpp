// The summaries of sliding windows, four at a time. summaries.hpp says what a Summary is.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "summary_lanes.hpp"

/// Time goes in groups of four rows, which begin at multiples of 4, and track k computes the window that ends with row
/// k of each group. A width of 4m + r is m quads, which are four consecutive rows, and then r single rows:
///
///     width 9, track 1    [5 6 7 8] [9 10 11 12] 13
///     its next window               [9 10 11 12] [13 14 15 16] 17
///
/// So on each track a window of m quads slides by one quad with each group. That is done by the SDK's method: time is
/// cut into pieces of m groups, and a window is an end of one piece merged with a beginning of the next. A track reads
/// only the rows of its own window, in an order that depends only on its index.
///
/// For one signal the four tracks are the lanes. A wide column is taken four slots at a time, and those are the lanes
/// of each track in turn. Either way the rows are first staged behind the last few of the batch before.
template <class Summary>
class SlidingLanes {
  using Row = typename Summary::Row;

public:
  static std::size_t bytes_for_a_slot(std::size_t width) {
    return (width / lane_count + 2) * sizeof(Summary) + sizeof(Recent);
  }

  SlidingLanes(typename Summary::Statistic statistic, std::size_t width, std::size_t slots)
      : statistic_(statistic), quads_(width / lane_count), singles_(width % lane_count), slots_(slots),
        spacing_(slots == 1 ? 1 : lane_count), recent_((slots + lane_count - 1) / lane_count),
        tracks_(recent_.size() * spacing_ * (quads_ + 2)) {}

  void take(Results out, rql::Windows windows, const Operands<Row::arity>& in) {
    Stage stage;
    const std::size_t rows = in.size / slots_, results = out.size() / slots_;
    const auto step = static_cast<std::size_t>(windows.step);
    auto end = static_cast<std::size_t>(windows.first_end - windows.first_row);
    for (std::size_t first = 0, done = 0, count = 0; first < rows; first += count) {
      count = std::min(rows - first, chunk / spacing_);
      const std::size_t wanted =
          end < first + count ? std::min(results - done, (first + count - end + step - 1) / step) : 0;
      const bool has_nulls = in.has_nulls(first * slots_, (first + count) * slots_);
      for (std::size_t group = 0; group < recent_.size(); ++group) {
        const std::size_t slot = group * lane_count;
        const bool has_gaps = fill(stage, recent_[group], in, first * slots_ + slot, count, has_nulls);
        const bool has_all =
            slide_tracks(stage, group, windows.first_row + static_cast<std::int64_t>(first), count, has_gaps);
        if (wanted != 0) give(stage, end - first, step, wanted, has_all, out, done * slots_ + slot);
      }
      done += wanted;
      end += wanted * step;
    }
  }

private:
  /// In values.
  static constexpr std::size_t chunk = 512;
  /// In rows. A batch may begin 3 rows into a group, whose oldest quad begins at most 6 rows before it.
  static constexpr std::size_t history = 12;
  static constexpr std::size_t margin = history * lane_count;

  /// An array for each argument, and then one of the counts.
  template <std::size_t size>
  using Columns = std::array<std::array<double, size>, Row::arity + 1>;

  struct Recent {
    Columns<margin> columns{};
    bool has_gaps = true;
  };

  /// The batch's rows begin at `margin`, and their results too.
  struct alignas(32) Stage {
    Columns<margin + chunk + lane_count> columns;
    std::array<double, margin + chunk + lane_count> results, exists;

    template <bool has_gaps>
    Row at(std::size_t place) const {
      Row row;
      for (std::size_t k = 0; k < Row::arity; ++k) row.x[k] = load(&columns[k][place]);
      row.count = has_gaps ? load(&columns[Row::arity][place]) : in_all_lanes(1);
      return row;
    }

    template <bool has_gaps = true>
    void set(std::size_t place, const Row& row) {
      for (std::size_t k = 0; k < Row::arity; ++k) store(&columns[k][place], row.x[k]);
      if (has_gaps) store(&columns[Row::arity][place], row.count);
    }
  };

  /// Says whether any of the staged rows is NULL.
  bool fill(Stage& stage, Recent& recent, const Operands<Row::arity> in, std::size_t first, std::size_t rows,
            bool has_nulls) const {
    const std::size_t size = rows * spacing_, stride = slots_ == 1 ? lane_count : slots_;
    const std::size_t lanes = slots_ == 1 ? lane_count : std::min(lane_count, slots_ - first % slots_);
    std::size_t done = 0, at = first;
    const std::size_t whole = lanes < lane_count ? 0 : size - size % lane_count;
    Mask has_all = Lanes{} == Lanes{};
    const bool is_plain = !has_nulls && !recent.has_gaps;
    for (; is_plain && done < whole; done += lane_count, at += stride)
      stage.template set<false>(margin + done, in.template four<false>(at));
    for (; done < whole; done += lane_count, at += stride) {
      const Row row = in.template four<true>(at);
      has_all &= row.count != 0;
      stage.set(margin + done, row);
    }
    for (; done < size; done += lane_count, at += stride)
      stage.set(margin + done, in.some(at, std::min(lanes, size - done)));
    stage.set(margin + size, Row{});

    const std::size_t kept = history * spacing_;
    for (std::size_t k = 0; k < Row::arity + (is_plain ? 0 : 1); ++k) {
      std::copy_n(recent.columns[k].begin(), kept, &stage.columns[k][margin - kept]);
      std::copy_n(&stage.columns[k][margin - kept + size], kept, recent.columns[k].begin());
    }
    const bool has_gaps = recent.has_gaps || !all_of(has_all) || (has_nulls && whole < size);
    recent.has_gaps =
        has_gaps && std::count(recent.columns.back().begin(), recent.columns.back().begin() + kept, 0) != 0;
    return has_gaps;
  }

  /// `index` is that of the first staged row. Says whether all the windows have a result.
  bool slide_tracks(Stage& stage, std::size_t group, std::int64_t index, std::size_t rows, bool has_gaps) {
    const auto piece = static_cast<std::int64_t>(std::max<std::size_t>(quads_, 1) * lane_count);
    const auto row = static_cast<std::size_t>((index % piece + piece) % piece);
    bool has_all = true;
    for (std::size_t k = 0; k < spacing_; ++k) {
      // One signal goes back to the beginning of its group. A track of slots goes on to its own next row.
      const std::size_t start =
          spacing_ == 1 ? row - row % lane_count : row + (k + lane_count - row % lane_count) % lane_count;
      Summary* const track = &tracks_[(group * spacing_ + k) * (quads_ + 2)];
      const std::size_t first = margin + start * spacing_ - row * spacing_, end = margin + rows * spacing_;
      const std::size_t position = start % static_cast<std::size_t>(piece) / lane_count;
      has_all &=
          has_gaps ? slide<true>(stage, track, position, first, end) : slide<false>(stage, track, position, first, end);
    }
    return has_all;
  }

  /// `pieces` has the quads of this piece up to the position; then the ends of the last piece that are still needed;
  /// then an empty summary; then the beginning. A last vector that is not whole leaves no trace, and is computed again
  /// when it has more rows.
  template <bool has_gaps>
  bool slide(Stage& stage, Summary* pieces, std::size_t position, std::size_t first, std::size_t end) const {
    const std::size_t quads = quads_, singles = singles_, spacing = spacing_;
    const auto statistic = statistic_;
    Summary beginning = pieces[quads + 1];
    Mask has_all = Lanes{} == Lanes{};
    for (std::size_t at = first; at < end; at += lane_count * spacing) {
      const auto row = [&](std::size_t back) { return stage.template at<has_gaps>(at - back * spacing); };
      Summary window{};
      if (quads != 0) {
        const Summary quad =
            Summary::of(row(singles + 3)).with(row(singles + 2)).with(row(singles + 1)).with(row(singles));
        const Summary grown = beginning.merge(quad);
        window = pieces[position + 1].merge(grown);
        if (at + lane_count <= end) {
          assign(pieces[position], quad);
          beginning = grown;
          if (++position == quads) {
            turn_into_ends(pieces, quads);
            beginning = Summary{};
            position = 0;
          }
        }
      }
#pragma GCC unroll 1
      for (std::size_t back = 0; back < singles; ++back) window = window.with(row(back));
      const Outcome outcome = window.result(statistic);
      store(&stage.results[at], with_plain_nan(outcome.value));
      store(&stage.exists[at], outcome.exists ? in_all_lanes(1) : Lanes{});
      has_all &= outcome.exists;
    }
    pieces[quads + 1] = beginning;
    return all_of(has_all);
  }

  static void turn_into_ends(Summary* piece, std::size_t quads) {
    Summary end = piece[quads - 1];
    for (std::size_t i = quads - 1; i > 1; --i) assign(piece[i - 1], end = piece[i - 1].merge(end));
  }

  /// So many results, from the staged row `from` on.
  void give(const Stage& stage, std::size_t from, std::size_t step, std::size_t count, bool has_all, Results out,
            std::size_t to) const {
    const std::size_t slots = slots_, spacing = spacing_, lanes = std::min(lane_count, slots - to % slots);
    std::size_t at = margin + from * spacing;
    if (has_all && slots == 1 && step == 1) {
      std::copy_n(&stage.results[at], count, out.data() + to);
    } else if (has_all && lanes == lane_count) {
      for (; count-- > 0; at += step * spacing, to += slots) store(out.data() + to, load(&stage.results[at]));
    } else {
      for (; count-- > 0; at += step * spacing, to += slots)
#pragma GCC unroll 1
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          out.data()[to + lane] = stage.results[at + lane];
          out.valid()[to + lane] = stage.exists[at + lane] != 0;
        }
    }
  }

  typename Summary::Statistic statistic_;
  std::size_t quads_, singles_, slots_;
  /// How far apart the staged rows are, and also how many tracks are computed in turn.
  std::size_t spacing_;
  /// For each group of slots.
  std::vector<Recent> recent_;
  std::vector<Summary> tracks_;
};
