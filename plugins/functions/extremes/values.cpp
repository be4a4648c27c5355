// minimum and maximum. They agree with MIN and MAX in every corner: of equal values the newest wins, which decides
// between 0 and -0, and a NaN counts only if it is the newest value.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "../common/blocks.hpp"
#include "../common/lanes.hpp"

namespace {

template <class T, bool greatest>
struct Order {
  using Limits = std::numeric_limits<T>;
  /// It loses to every value, and stands for a NULL or a NaN.
  static constexpr T worst = Limits::has_infinity ? (greatest ? -Limits::infinity() : Limits::infinity())
                             : greatest           ? Limits::min()
                                                  : Limits::max();

  static T better(T newer, T older) { return (greatest ? newer < older : older < newer) ? older : newer; }
};

/// The extremes of sliding windows, by loops in which no row waits for its neighbour, so that they run in vectors.
///
/// A few rounds of doubling give each row the extreme of its last `span` rows, and for a narrow window that is all. A
/// wide one is made of those at every `stride`-th row; that they overlap does no harm. They are folded by van Herk's
/// method: time is cut into pieces, and a window is an end of one piece and a beginning of the next.
template <class T, bool greatest>
class Sliding : Order<T, greatest> {
  using Order<T, greatest>::worst;
  using Order<T, greatest>::better;

  static constexpr std::size_t stride = 8;
  static constexpr std::size_t history = 2 * stride;

public:
  static constexpr std::size_t chunk = 512;

  /// What is needed only during a batch. All the slots of a wide column so use the same part of the cache.
  struct Scratch {
    /// Where the next rows go, up to `chunk` of them.
    T* room() { return &rows[history]; }

    std::array<T, history + chunk> rows;
    std::array<std::array<T, history + chunk>, 2> spare;
    std::array<T, stride + chunk> beginnings;
  };

  explicit Sliding(std::size_t width)
      : span_(width < history ? width : stride + width % stride), piece_(width < history ? 0 : width - width % stride) {
    recent_.fill(worst);
  }

  /// The result for each of the rows in the room.
  const T* run(Scratch& scratch, std::size_t count) {
    std::copy_n(recent_.begin(), history, scratch.rows.begin());
    std::copy_n(scratch.rows.begin() + count, history, recent_.begin());
    const T* spans = scratch.rows.data();
    for (std::size_t width = 1, round = 0; width < span_; ++round) {
      const std::size_t shift = std::min(width, span_ - width);
      width += shift;
      T* const wider = scratch.spare[round % 2].data();
      for (std::size_t i = history - (span_ - width); i < history + count; ++i)
        wider[i] = better(spans[i], spans[i - shift]);
      spans = wider;
    }
    if (piece_ == 0) return spans + history;
    fold_spans(spans + history, count, scratch.beginnings.data(), scratch.room());
    return scratch.room();
  }

private:
  void fold_spans(const T* spans, std::size_t count, T* all_beginnings, T* results) {
    if (ends_.empty()) ends_.resize(piece_ + stride, worst);
    std::copy_n(last_beginnings_.begin(), stride, all_beginnings);
    for (std::size_t done = 0; done < count;) {
      if (position_ == piece_) begin_piece();
      const std::size_t size = std::min(count - done, piece_ - position_);
      T* const ends = &ends_[position_];
      const std::size_t first = position_ < stride ? std::min(size, stride - position_) : 0;
      T* const beginnings = all_beginnings + done;
      for (std::size_t i = 0; i < first; ++i) beginnings[i + stride] = spans[done + i];
      for (std::size_t i = first; i < size; ++i) beginnings[i + stride] = better(spans[done + i], beginnings[i]);
      for (std::size_t i = 0; i < size; ++i) results[done + i] = better(beginnings[i + stride], ends[i + stride]);
      std::copy_n(spans + done, size, ends);
      position_ += size;
      done += size;
    }
    std::copy_n(all_beginnings + count, stride, last_beginnings_.begin());
  }

  void begin_piece() {
    std::array<T, stride> newer;
    newer.fill(worst);
    for (T* group = &ends_[piece_ - stride]; group != ends_.data(); group -= stride)
      for (std::size_t i = 0; i < stride; ++i) group[i] = newer[i] = better(newer[i], group[i]);
    position_ = 0;
  }

  std::size_t span_;
  /// The rows of a piece, or 0 for a narrow window.
  std::size_t piece_;
  std::size_t position_ = 0;
  /// The spans of this piece so far; then the ends of the last piece that are still needed; then `stride` times
  /// `worst`.
  std::vector<T> ends_;
  std::array<T, history> recent_;
  std::array<T, stride> last_beginnings_{};
};

/// The extremes of the blocks of EVERY, for any number of slots.
template <class T, bool greatest>
class Blocks : Order<T, greatest> {
  using Order<T, greatest>::worst;
  using Order<T, greatest>::better;
  using Rows = rql::Input<std::optional<T>>;

public:
  Blocks(BlockCutter blocks, std::size_t slots) : blocks_(blocks), best_(slots, worst), newest_(slots) {}

  void take(rql::Output<std::optional<T>> out, rql::Windows windows, Rows in) {
    const std::size_t slots = best_.size();
    const auto add = [&](std::size_t row, std::size_t count, std::size_t) {
      const std::size_t first = row * slots, end = first + count * slots;
      slots == 1 ? fold_times(in, first, end) : fold_slots(in, first, end);
      for (std::size_t slot = 0; slot < slots; ++slot) {
        std::size_t next = end;
        while (next > first && !in[next - slots + slot]) next -= slots;
        if (next > first) newest_[slot] = in.data()[next - slots + slot];
      }
    };
    blocks_.cut(windows, in.size() / slots, out.size() / slots, add, [&](std::optional<std::size_t> result) {
      for (std::size_t slot = 0; slot < slots; ++slot) {
        std::optional<T> value = std::exchange(newest_[slot], std::nullopt);
        if (value) value = std::isnan(*value) ? std::numeric_limits<T>::quiet_NaN() : best_[slot];
        if (result) out.set(*result * slots + slot, value);
        best_[slot] = worst;
      }
    });
  }

private:
  /// A NaN is passed over.
  static T with(T best, T newer) { return (greatest ? newer >= best : newer <= best) ? newer : best; }

  void fold_times(const Rows& in, std::size_t first, std::size_t end) {
    for (std::size_t gap = 0; first < end; first = gap + 1) {
      gap = next_null(in.valid(), first, end);
      best_[0] = better(best_of(in.data() + first, gap - first), best_[0]);
    }
  }

  void fold_slots(const Rows& in, std::size_t first, std::size_t end) {
    T* const best = best_.data();
    for (const std::size_t slots = best_.size(); first < end; first += slots) {
      const T* const row = in.data() + first;
      if (has_null(in.valid(), first, first + slots)) {
        for (std::size_t slot = 0; slot < slots; ++slot)
          if (in[first + slot]) best[slot] = with(best[slot], row[slot]);
      } else {
        for (std::size_t slot = 0; slot < slots; ++slot) best[slot] = with(best[slot], row[slot]);
      }
    }
  }

  /// A compiler puts whole numbers in lanes by itself.
  static T best_of(const T* values, std::size_t count) {
    constexpr std::size_t lanes = 64 / sizeof(T);
    const auto beyond = [](T x, T best) { return (greatest ? x > best : x < best) ? x : best; };
    T best = worst;
    if (!std::is_floating_point_v<T> || count < lanes) {
      for (std::size_t i = 0; i < count; ++i) best = with(best, values[i]);
      return best;
    }
    std::array<T, lanes> partial;
    partial.fill(worst);
    for (std::size_t next = 0; next < count; next += lanes) {
      const T* const part = values + std::min(next, count - lanes);
#pragma GCC unroll 1
      for (std::size_t i = 0; i < lanes; ++i) partial[i] = beyond(part[i], partial[i]);
    }
    for (const T each : partial) best = beyond(each, best);
    // The lanes have lost the order, which only the sign of a zero shows.
    return best != 0 ? best : *std::find(std::reverse_iterator(values + count), std::reverse_iterator(values), best);
  }

  BlockCutter blocks_;
  std::vector<T> best_;
  std::vector<std::optional<T>> newest_;
};

template <class T, bool greatest>
class Extreme : Order<T, greatest> {
  using Order<T, greatest>::worst;
  using Rows = rql::Input<std::optional<T>>;
  using Results = rql::Output<std::optional<T>>;

public:
  explicit Extreme(rql::Settings settings)
      : width_(static_cast<std::size_t>(settings.width())), covers_blocks_(settings.covers_blocks()), cutter_(settings),
        sliding_(width_), age_(width_) {
    covers_blocks_ ? settings.takes_all_slots(3 * sizeof(T)) : settings.will_hold(width_ * sizeof(T));
  }

  void start(std::size_t slots) {
    if (covers_blocks_) blocks_.emplace(cutter_, slots);
  }

  /// Memory sets the pace, so more than four lanes would only take longer to compile.
  [[gnu::noinline]] void take(Results out, rql::Windows windows, Rows in) {
    in_four_lanes([&] { blocks_ ? blocks_->take(out, windows, in) : slide(out, windows, in); });
  }

private:
  static constexpr std::size_t chunk = Sliding<T, greatest>::chunk;

  /// The next result that is wanted, and the row at which its window ends.
  struct Cursor {
    std::size_t result, row, step;
  };

  void slide(Results out, rql::Windows windows, const Rows& in) {
    typename Sliding<T, greatest>::Scratch scratch;
    Cursor next{0, static_cast<std::size_t>(windows.first_end - windows.first_row),
                static_cast<std::size_t>(windows.step)};
    for (std::size_t first = 0; first < in.size(); first += chunk) {
      const std::size_t count = std::min(chunk, in.size() - first);
      const bool is_plain = stage(in, first, count, scratch.room());
      deliver(out, next, in, first, first + count, sliding_.run(scratch, count), is_plain);
    }
  }

  /// Gives whether all the rows hold numbers.
  static bool stage(const Rows& in, std::size_t first, std::size_t count, T* staged) {
    const T* const values = in.data() + first;
    unsigned gaps = 0;
    for (std::size_t i = 0; i < count; ++i) {
      gaps |= std::isnan(values[i]);
      staged[i] = std::isnan(values[i]) ? worst : values[i];
    }
    if (!has_null(in.valid(), first, first + count)) return gaps == 0;
    for (std::size_t i = 0; i < count; ++i) staged[i] = in.valid()[first + i] != 0 ? staged[i] : worst;
    return false;
  }

  /// Notes the newest value among the rows from `first` to `end`.
  void pass(const Rows& in, std::size_t first, std::size_t end) {
    std::size_t row = end;
    while (row > first && !in[row - 1]) --row;
    age_ = (row > first ? 0 : age_) + end - row;
    if (row > first) newest_is_nan_ = std::isnan(in.data()[row - 1]);
  }

  void deliver(Results out, Cursor& next, const Rows& in, std::size_t first, std::size_t end, const T* best,
               bool is_plain) {
    if (is_plain && next.step == 1 && next.row < end) {
      const std::size_t wanted = std::min(out.size() - next.result, end - next.row);
      std::copy_n(best + (next.row - first), wanted, out.data() + next.result);
      next = {next.result + wanted, next.row + wanted, 1};
    }
    std::size_t passed = first;
    for (; next.result < out.size() && next.row < end; ++next.result, next.row += next.step) {
      pass(in, std::exchange(passed, next.row + 1), next.row + 1);
      out.data()[next.result] = newest_is_nan_ ? std::numeric_limits<T>::quiet_NaN() : best[next.row - first];
      out.valid()[next.result] = age_ < width_;
    }
    pass(in, passed, end);
  }

  std::size_t width_;
  bool covers_blocks_;
  BlockCutter cutter_;
  std::optional<Blocks<T, greatest>> blocks_;
  Sliding<T, greatest> sliding_;
  /// How many NULLs have come since the last value.
  std::size_t age_;
  bool newest_is_nan_ = false;
};

template <bool greatest>
struct ExtremeFraction {
  rql::Rational best;

  static ExtremeFraction of(rql::Rational x) { return {x}; }
  ExtremeFraction merge(ExtremeFraction newer) const {
    const std::int64_t own = std::int64_t{best.numerator} * newer.best.denominator;
    const std::int64_t other = std::int64_t{newer.best.numerator} * best.denominator;
    return (greatest ? own > other : own < other) ? *this : newer;
  }
  rql::Rational result() const { return best; }
};

template <class T, bool greatest>
using ExtremeOf = std::conditional_t<std::is_same_v<T, rql::Rational>, ExtremeFraction<greatest>, Extreme<T, greatest>>;

template <class T>
using Minimum = ExtremeOf<T, false>;
template <class T>
using Maximum = ExtremeOf<T, true>;

} // namespace

RQL_AGGREGATE(minimum, Minimum, rql::arguments("x : w"), rql::summary("The least value, in its own type."))
RQL_AGGREGATE(maximum, Maximum, rql::arguments("x : w"), rql::summary("The greatest value, in its own type."))
