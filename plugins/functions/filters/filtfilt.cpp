// filtfilt(f) and steady(f). The pass resolveFilterCalls rewrites both, from the facts of the filters in f, into the
// calls here: filtfilt(x, taps, sections) and steady(x, gain).
//
// To run a filter backward one must start at the end, but it is enough to start so far ahead that it has forgotten
// where by the time it arrives. That distance is the `margin`. So time is cut into frames at fixed indices, and each is
// filtered by itself, forward and backward, with a margin on either side:
//
//     | margin |      frame      | margin |
//     ------------------------------------>
//              <---------------------------
//
// Where the input ends within the margin, it is extended as scipy.signal.sosfiltfilt does it, by a copy of its last
// values turned by 180°. Each pass starts as if its first value had always been.
//
// The slots of a wide column go through all that four at a time, with the same bits, unless one of them has a gap.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <vector>

#include <rql/operator.hpp>
#include <rql/recurrence.hpp>

#include "../../common/settling.hpp"
#include "../common/each_slot.hpp"
#include "../common/weighing.hpp"
#include "bank.hpp"
#include "framed.hpp"

namespace {

void require_filter(rql::Settings settings) {
  if (settings.size() == 0)
    settings.refuse("this call holds no filter\nwrite it in the list, round a filter, as in SELECT filtfilt(lowpass(x, "
                    "10))\nthe manifest must list the pass resolveFilterCalls");
}

class BothWays {
public:
  explicit BothWays(rql::Settings settings) {
    require_filter(settings);
    const std::span<const double> taps = settings.list(0);
    taps_.assign(taps.rbegin(), taps.rend());
    gain_ = std::accumulate(taps.begin(), taps.end(), 0.0);
    if (settings.size() > 1) read_sections(settings);

    const auto count_without = [&](double Section::* term) { return std::ranges::count(sections_, 0.0, term); };
    const std::int64_t order = std::ssize(taps_) - 1 + 2 * std::ssize(sections_) -
                               std::min(count_without(&Section::b2), count_without(&Section::a2));
    extension_ = 3 * (order + 1);
    const std::int64_t forgetting = time_to_forget(settings);
    margin_ = extension_ + 1 + forgetting;
    inner_margin_ = order + 1 + forgetting;
    frame_size_ = std::max<std::int64_t>(2 * margin_, 64);
    settings.will_hold((taps_.size() > 1 ? 2 : 1) * lane_count * (frame_size_ + 2 * margin_) * sizeof(double));
    if (is_framed()) {
      settings.will_hold(FramedConvolution::bytes(taps_.size()) + frame_size_ * sizeof(double));
    } else {
      settings.takes_all_slots(frame_size_ * sizeof(double));
    }
  }

  rql::Operation operation() const {
    const std::int64_t reach = frame_size_ - 1 + margin_;
    return {.oldest = -reach, .newest = reach, .edges = rql::Edges::cut, .sees_nulls = true};
  }

  void start(std::size_t slots) {
    slots_ = std::max<std::size_t>(slots, 1);
    one_.emplace(sections_);
    if (slots_ >= lane_count) four_.emplace(sections_, sections_.size(), lane_count);
    if (is_framed()) framed_.emplace(std::vector(taps_.rbegin(), taps_.rend()));
  }

  void records(rql::Excerpts in, std::span<double> out, std::span<std::uint8_t> valid) {
    const rql::Excerpt x = in.whole();
    const std::int64_t first = x.index() + x.phase();
    for (std::int64_t index = first, end = first + std::ssize(in), next = 0; index < end; index = next) {
      const std::int64_t frame = index / frame_size_ * frame_size_;
      if (std::exchange(frame_, frame) != frame) filter_frame(x);
      next = std::min(frame + frame_size_, end);
      std::copy_n(&results_[(index - frame) * slots_], (next - index) * slots_, &out[(index - first) * slots_]);
    }
    const std::size_t own = x.phase() * slots_;
    if (x.valid() != nullptr) std::copy_n(x.valid() + own, valid.size(), valid.begin());
    if (are_finite(&x[own], out.size())) return;
    for (std::size_t i = 0; i < out.size(); ++i) valid[i] = exists(x, own + i);
  }

private:
  template <std::size_t lanes>
  using RowOf = std::conditional_t<lanes == 1, double, Lanes>;

  /// So many stay in the nearest cache from one loop to the next.
  static constexpr std::size_t tile_rows = values_between_checks;

  /// Positions in an excerpt, counted in records.
  struct Span {
    std::int64_t first, end;
    /// Whether the input begins, or ends, there.
    bool is_start, is_finish;
  };

  static bool exists(const rql::Excerpt& x, std::size_t at) { return x.has(at) && std::isfinite(x[at]); }
  bool is_framed() const { return taps_.size() >= FramedConvolution::least_taps; }

  void read_sections(rql::Settings settings) {
    const std::span<const double> all = settings.list(1);
    if (all.size() % 6 != 0) settings.refuse(1, "each section needs six numbers");
    for (const double* c = all.data(); c != all.data() + all.size(); c += 6) {
      const Section& each =
          sections_.emplace_back(Section{c[0] / c[3], c[1] / c[3], c[2] / c[3], c[4] / c[3], c[5] / c[3]});
      if (!(pole_radius(each.a1, each.a2) < 1))
        settings.refuse("this filter never settles, so it cannot be run both ways");
      gain_ *= (each.b0 + each.b1 + each.b2) / (1 + each.a1 + each.a2);
    }
  }

  /// The records in which the slowest pole decays below 1e-12.
  static std::int64_t time_to_forget(rql::Settings settings) {
    constexpr double longest = 1 << 25;
    const double records = settings.size() > 1 ? values_to_settle(settings.list(1), 28) : 0;
    if (records > longest)
      settings.refuse(
          rql::format("this filter takes {} records to settle, and the limit is {}\nlower the rate with resample first",
                      static_cast<std::int64_t>(std::min(records, 1e18)), static_cast<std::int64_t>(longest)));
    return static_cast<std::int64_t>(records);
  }

  /// All that it reads lies within the reach of each record of the frame.
  [[gnu::noinline]] void filter_frame(const rql::Excerpt& x) {
    // A short input of many slots should not pay for a whole frame.
    const std::size_t rest = x.size() / slots_ - static_cast<std::size_t>(frame_ - x.index());
    results_.resize(std::min<std::size_t>(frame_size_, rest) * slots_);
    in_four_lanes([&] {
      for (std::size_t next = 0; next < slots_; next += lane_count) {
        const std::size_t slot = four_ ? std::min(next, slots_ - lane_count) : 0;
        if (four_ && filter_slots<lane_count>(x, slot)) continue;
        for (std::size_t each = next; each < std::min(next + lane_count, slots_); ++each) filter_slots<1>(x, each);
      }
    });
  }

  /// NULLs at the start count as lying before the input. The part of the margin that is there for the extension is
  /// read only if the input does end.
  Span span_of(const rql::Excerpt& x, std::size_t slot) const {
    const std::int64_t frame = frame_ - x.index(), size = std::ssize(x) / static_cast<std::int64_t>(slots_);
    const std::int64_t end = std::min(frame + frame_size_ + margin_, size);
    std::int64_t first = std::max<std::int64_t>(frame - margin_, 0);
    while (first < end && !exists(x, first * slots_ + slot)) ++first;
    const Span whole{first, end, first > frame - margin_, end < frame + frame_size_ + margin_};
    if (whole.is_start || whole.is_finish) return whole;
    return {frame - inner_margin_, frame + frame_size_ + inner_margin_, false, false};
  }

  /// Copies so many slots side by side, with the value before it in each gap. Several cannot have gaps, and then it
  /// gives false.
  template <std::size_t lanes>
  bool gather(const rql::Excerpt& x, std::size_t slot, Span span, double* to) const {
    const std::size_t slots = slots_, rows = span.end - span.first, first = span.first * slots + slot;
    bool is_plain = true;
    for (std::size_t tile = 0; tile < rows; tile += tile_rows) {
      const std::size_t count = std::min(tile_rows, rows - tile);
      const double* const from = &x[first + tile * slots];
      double* const values = to + tile * lanes;
      if (slots == 1) std::copy_n(from, count, values);
      for (std::size_t row = 0; row < count && slots > 1; ++row)
        store(values + row * lanes, load<RowOf<lanes>>(from + row * slots));
      is_plain &= are_finite(values, count * lanes);
    }
    const std::size_t outermost = std::max<std::int64_t>(frame_ - x.index() - margin_, 0) * slots + slot;
    for (std::size_t lane = 0; lane < lanes; ++lane) is_plain &= lanes == 1 || exists(x, outermost + lane);
    for (std::size_t at = first; x.valid() != nullptr && at < first + rows * slots; at += slots)
      for (std::size_t lane = 0; lane < lanes; ++lane) is_plain &= x.valid()[at + lane] != 0;
    if (is_plain || lanes > 1) return is_plain;

    // The outermost record has a value, unless the span begins at one.
    std::size_t held = first;
    while (!exists(x, held)) held -= slots;
    for (std::size_t row = 0, at = first; row < rows; ++row, at += slots) to[row] = x[held = exists(x, at) ? at : held];
    return true;
  }

  template <std::size_t lanes>
  bool filter_slots(const rql::Excerpt& x, std::size_t slot) {
    using Row = RowOf<lanes>;
    constexpr auto width = static_cast<std::int64_t>(lanes);
    const Span span = span_of(x, slot);
    const std::int64_t rows = span.end - span.first;
    if (rows == 0) return lanes == 1;

    const std::int64_t extension = std::min(extension_, rows - 1);
    const std::int64_t before = span.is_start ? extension : 0, after = span.is_finish ? extension : 0;
    const std::int64_t size = before + rows + after;
    values_.resize(std::max<std::size_t>(values_.size(), size * lanes));
    double* const values = values_.data();
    double* const oldest = values + before * width;
    double* const newest = oldest + (rows - 1) * width;
    if (!gather<lanes>(x, slot, span, oldest)) return false;
    const auto turn = [](double* end, std::int64_t distance) {
      store(end + distance, 2 * load<Row>(end) - load<Row>(end - distance));
    };
    for (std::int64_t k = 1; k <= before; ++k) turn(oldest, -k * width);
    for (std::int64_t k = 1; k <= after; ++k) turn(newest, k * width);

    const Row forward_level = filter_forward<Row>(values, size);
    for (std::int64_t low = 0, high = size - 1; low < size / 2; ++low, --high) {
      const Row early = load<Row>(values + low * width) + forward_level;
      store(values + low * width, load<Row>(values + high * width) + forward_level);
      store(values + high * width, early);
    }
    if (size % 2 != 0) store(values + size / 2 * width, load<Row>(values + size / 2 * width) + forward_level);
    // Row k now stands for the record so many before this one of the frame.
    const std::int64_t last = span.end - 1 + after - (frame_ - x.index());
    const std::int64_t needed = std::min(last + 1, size);
    if (needed <= 0) return true;
    const Row level = filter_forward<Row>(values, needed);
    double* const results = results_.data() + slot;
    const auto slots = static_cast<std::int64_t>(slots_);
    for (std::int64_t k = std::max<std::int64_t>(last + 1 - std::ssize(results_) / slots, 0); k < needed; ++k)
      store(results + (last - k) * slots, with_plain_nan(load<Row>(values + k * width) + level));
    return true;
  }

  /// In place. A filter that has always seen one value adds its gain times that to what it makes of the rest from
  /// rest. Gives that product, which is still to be added.
  template <class Row>
  Row filter_forward(double* values, std::size_t rows) {
    constexpr std::size_t lanes = sizeof(Row) / sizeof(double[1]);
    const Row level = load<Row>(values);
    const std::size_t size = rows * lanes;
    if (taps_.size() > 1) {
      const std::size_t zeros =
          framed_ ? 2 * FramedConvolution::longest_frame(taps_.size()) : (taps_.size() - 1) * lanes;
      history_.assign(zeros, 0);
      history_.resize(zeros + size);
      double* const input = history_.data() + zeros;
      for (std::size_t i = 0; i < size; i += lanes) store(input + i, load<Row>(values + i) - level);
      if (framed_) framed_->restart();
      framed_ ? framed_->filter(input, values, size) : weigh_rows(taps_, history_.data(), lanes, values, size);
    }
    auto& sections = *std::get < lanes == 1 ? 0 : 1 > (std::tie(one_, four_));
    sections.restart();
    const double tap = taps_[0];
    for (std::size_t first = 0; first < size; first += tile_rows * lanes) {
      const std::size_t end = std::min(first + tile_rows * lanes, size);
      if (taps_.size() == 1)
        for (std::size_t i = first; i < end; i += lanes) store(values + i, tap * (load<Row>(values + i) - level) + 0.0);
      sections.filter(values + first, (end - first) / lanes);
    }
    return gain_ * level;
  }

  /// That of the oldest value first.
  std::vector<double> taps_;
  std::vector<Section> sections_;
  /// At 0 Hz.
  double gain_;
  std::int64_t extension_, margin_, inner_margin_, frame_size_;

  std::size_t slots_ = 1;
  std::optional<FramedConvolution> framed_;
  std::optional<Cascade> one_;
  std::optional<Bank<Lanes>> four_;
  /// The first index of the frame in hand, and its results.
  std::int64_t frame_ = -1;
  std::vector<double> results_;
  std::vector<double> values_, history_;
};

/// The first finite value, times a gain.
struct FirstLevel {
  explicit FirstLevel(rql::Settings settings) {
    require_filter(settings);
    gain = settings.number(0);
  }

  double step(double x) {
    if (!has_level && std::isfinite(x)) level = gain * x, has_level = true;
    return level;
  }

  double gain;
  double level = 0;
  bool has_level = false;
};

using Steady = EachSlot<FirstLevel, double, double>;

} // namespace

RQL_OPERATOR(filtfilt, BothWays, rql::arguments("f"),
             rql::summary("The filter f, or a chain of them, run forward and backward so that it delays nothing."))

RQL_RECURRENCE(steady, Steady, rql::arguments("f"),
               rql::summary("The filter f, or a chain of them, started as if its first value had always been."))
