// An aggregate that merges summaries as the SDK does, but four at a time and without branches. A Summary is a struct of
// Lanes that is empty when they are all 0, and whose merges commute:
//
//   using Row = Entry<arguments>;
//   static Summary of(Row);
//   Summary with(Row) const;             A cheaper way to merge with one row.
//   Summary merge(Summary) const;
//   Outcome result(Statistic) const;     Statistic is an enum of its own, so that several functions share the code.
//
// The lanes are times for one signal, and slots for a wide column. A slot's rows are merged in the same order either
// way, so its bits do not depend on whether a column is wide.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "blocks.hpp"
#include "lanes.hpp"

using Results = rql::Output<std::optional<double>>;

struct alignas(32) Outcome {
  Lanes value;
  Mask exists;
};

/// A row in each lane. The count is 1 if it has all its values. Otherwise it is 0, and so are they.
template <std::size_t arguments>
struct alignas(32) Entry {
  static constexpr std::size_t arity = arguments;
  Lanes x[arguments];
  Lanes count;
};

/// The values of a batch, by their place in it.
template <std::size_t arguments>
struct Operands {
  bool has_nulls(std::size_t first, std::size_t end) const {
    return std::ranges::any_of(valid, [&](const std::uint8_t* marks) { return has_null(marks, first, end); });
  }

  /// Four from this place on. Knowing that there are no NULLs saves much of a summary's arithmetic, and changes none
  /// of its bits.
  template <bool has_gaps>
  Entry<arguments> four(std::size_t at) const {
    std::uint32_t marks = ~0U;
    for (std::size_t k = 0; has_gaps && k < arguments; ++k) {
      std::uint32_t own = ~0U;
      if (valid[k] != nullptr) std::memcpy(&own, valid[k] + at, sizeof own);
      marks &= own;
    }
    static_assert(std::endian::native == std::endian::little);
    const Mask exists = ((Mask{} + marks) & Mask{1, 1 << 8, 1 << 16, 1 << 24}) != 0;
    Entry<arguments> entry;
    for (std::size_t k = 0; k < arguments; ++k) entry.x[k] = exists ? load(values[k] + at) : Lanes{};
    entry.count = exists ? in_all_lanes(1) : Lanes{};
    return entry;
  }

  /// Fewer, in the lanes from `lane` on. The others are NULL.
  Entry<arguments> some(std::size_t at, std::size_t count, std::size_t lane = 0) const {
    const auto spread = [&](auto value) {
      const auto of = [&](std::size_t i) -> double {
        return i - lane < count && has(at + i - lane) ? value(at + i - lane) : 0;
      };
      return Lanes{of(0), of(1), of(2), of(3)};
    };
    Entry<arguments> entry;
    for (std::size_t k = 0; k < arguments; ++k) entry.x[k] = spread([&](std::size_t i) { return values[k][i]; });
    entry.count = spread([](std::size_t) { return 1.0; });
    return entry;
  }

  /// Four that lie so far apart.
  Entry<arguments> apart(std::size_t at, std::size_t stride, bool has_gaps) const {
    const auto spread = [&](auto of) {
      return Lanes{of(at), of(at + stride), of(at + 2 * stride), of(at + 3 * stride)};
    };
    Entry<arguments> entry;
    entry.count = has_gaps ? spread([&](std::size_t i) { return has(i) ? 1.0 : 0.0; }) : in_all_lanes(1);
    for (std::size_t k = 0; k < arguments; ++k)
      entry.x[k] = entry.count != 0 ? spread([&](std::size_t i) { return values[k][i]; }) : Lanes{};
    return entry;
  }

  bool has(std::size_t at) const {
    bool all = true;
    for (const std::uint8_t* const marks : valid) all &= marks == nullptr || marks[at] != 0;
    return all;
  }

  std::array<const double*, arguments> values;
  std::array<const std::uint8_t*, arguments> valid;
  std::size_t size;
};

/// The members of a summary.
template <class Summary>
struct alignas(32) Members {
  Lanes all[sizeof(Summary) / sizeof(Lanes)];
};

/// An assignment, a whole vector at a time. g++ would copy a struct in halves, and reading one back would then stall.
template <class Summary>
void assign(Summary& to, const Summary& from) {
  const auto members = std::bit_cast<Members<Summary>>(from);
#pragma GCC unroll 8
  for (std::size_t k = 0; k < sizeof(Summary) / sizeof(Lanes); ++k) reinterpret_cast<Lanes*>(&to)[k] = members.all[k];
}

/// Sets so many consecutive results, from the first lanes.
inline void deliver(const Outcome& outcome, std::size_t lanes, Results out, std::size_t to) {
  if (lanes == lane_count && all_of(outcome.exists)) return store(out.data() + to, outcome.value);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    out.data()[to + lane] = outcome.value[lane];
    out.valid()[to + lane] = outcome.exists[lane] != 0;
  }
}

/// Sliding windows. Time goes in groups of four rows, which begin at multiples of 4, and track k computes the window
/// that ends with row k of each group. A width of 4m + r is m quads, which are four consecutive rows, and then r single
/// rows:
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

/// The blocks of EVERY. The rows whose position in the block leaves the remainder k have a summary of their own, which
/// for one signal is lane k. They are summed up a chunk at a time, so that rounding errors do not pile up over a long
/// block.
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

/// All the functions of one Summary.
template <class Summary>
class Summarising {
public:
  Summarising(rql::Settings settings, typename Summary::Statistic statistic)
      : statistic_(statistic), width_(static_cast<std::size_t>(settings.width())),
        covers_blocks_(settings.covers_blocks()), blocks_(settings) {
    const std::size_t bytes =
        covers_blocks_ ? BlockLanes<Summary>::bytes_for_a_slot : SlidingLanes<Summary>::bytes_for_a_slot(width_);
    settings.will_hold(bytes);
    if (Summary::Row::arity == 1) settings.takes_all_slots(bytes);
  }

  [[gnu::noinline]] void start(std::size_t slots) {
    if (covers_blocks_) {
      of_blocks_.emplace(statistic_, blocks_, width_, slots);
    } else {
      sliding_.emplace(statistic_, width_, slots);
    }
  }

protected:
  [[gnu::noinline]] void summarise(Results out, rql::Windows windows, const Operands<Summary::Row::arity>& in) {
    in_four_lanes([&] { of_blocks_ ? of_blocks_->take(out, windows, in) : sliding_->take(out, windows, in); });
  }

private:
  typename Summary::Statistic statistic_;
  std::size_t width_;
  bool covers_blocks_;
  BlockCutter blocks_;
  std::optional<BlockLanes<Summary>> of_blocks_;
  std::optional<SlidingLanes<Summary>> sliding_;
};

/// One of those functions, with a `double` for each of its arguments.
template <class Summary, typename Summary::Statistic statistic, class... Double>
struct InLanes : Summarising<Summary> {
  explicit InLanes(rql::Settings settings) : Summarising<Summary>(settings, statistic) {}

  void take(Results out, rql::Windows windows, rql::Input<std::optional<Double>>... in) {
    this->summarise(out, windows, {{in.data()...}, {in.valid()...}, std::min({in.size()...})});
  }
};
