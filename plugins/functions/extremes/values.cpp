// minimum and maximum. They agree with MIN and MAX in every corner: of equal values the newest wins, which decides
// between 0 and -0, and a NaN counts only if it is the newest value.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include <rql/aggregate.hpp>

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

public:
  explicit Sliding(std::size_t width)
      : span_(width < history ? width : stride + width % stride), piece_(width < history ? 0 : width - width % stride) {
    rows_.fill(worst);
  }

  /// Where the next rows go, up to `chunk` of them.
  T* room() { return &rows_[history]; }

  /// The result for each of those rows.
  const T* run(std::size_t count) {
    const T* spans = rows_.data();
    for (std::size_t width = 1, round = 0; width < span_; ++round) {
      const std::size_t shift = std::min(width, span_ - width);
      width += shift;
      T* const wider = spare_[round % 2].data();
      for (std::size_t i = history - (span_ - width); i < history + count; ++i)
        wider[i] = better(spans[i], spans[i - shift]);
      spans = wider;
    }
    if (piece_ != 0) fold_spans(spans + history, count);
    std::memmove(rows_.data(), &rows_[count], history * sizeof(T));
    return piece_ != 0 ? results_.data() : spans + history;
  }

  static constexpr std::size_t chunk = 512;

private:
  static constexpr std::size_t stride = 8;
  static constexpr std::size_t history = 2 * stride;

  void fold_spans(const T* spans, std::size_t count) {
    if (ends_.empty()) ends_.resize(piece_ + stride, worst);
    for (std::size_t done = 0; done < count;) {
      if (position_ == piece_) begin_piece();
      const std::size_t size = std::min(count - done, piece_ - position_);
      T* const ends = &ends_[position_];
      const std::size_t first = position_ < stride ? std::min(size, stride - position_) : 0;
      T* const beginnings = &beginnings_[done];
      for (std::size_t i = 0; i < first; ++i) beginnings[i + stride] = spans[done + i];
      for (std::size_t i = first; i < size; ++i) beginnings[i + stride] = better(spans[done + i], beginnings[i]);
      for (std::size_t i = 0; i < size; ++i) results_[done + i] = better(beginnings[i + stride], ends[i + stride]);
      std::copy_n(spans + done, size, ends);
      position_ += size;
      done += size;
    }
    std::memmove(beginnings_.data(), &beginnings_[count], stride * sizeof(T));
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
  std::array<T, history + chunk> rows_;
  std::array<std::array<T, history + chunk>, 2> spare_{};
  std::array<T, stride + chunk> beginnings_{};
  std::array<T, chunk> results_{};
};

template <class T, bool greatest>
class Extreme : Order<T, greatest> {
  using Order<T, greatest>::worst;
  using Order<T, greatest>::better;
  using Rows = rql::Input<std::optional<T>>;
  using Results = rql::Output<std::optional<T>>;

public:
  explicit Extreme(rql::Settings settings)
      : width_(static_cast<std::size_t>(settings.width())), covers_blocks_(settings.covers_blocks()), sliding_(width_),
        age_(width_) {
    if (!covers_blocks_) settings.will_hold(width_ * sizeof(T));
  }

  void take(Results out, rql::Windows windows, Rows in) {
    Cursor next{0, static_cast<std::size_t>(windows.first_end - windows.first_row),
                static_cast<std::size_t>(windows.step)};
    for (std::size_t first = 0; first < in.size(); first += chunk) {
      const std::size_t count = std::min(chunk, in.size() - first);
      const bool is_plain = stage(in, first, count);
      if (covers_blocks_) {
        fold_blocks(out, next, in, first, count);
      } else {
        slide(out, next, in, first, count, is_plain);
      }
    }
  }

private:
  static constexpr std::size_t chunk = Sliding<T, greatest>::chunk;

  /// The next result that is wanted, and the row at which its window ends.
  struct Cursor {
    std::size_t result, row, step;
  };

  /// Gives whether all the rows hold numbers.
  bool stage(const Rows& in, std::size_t first, std::size_t count) {
    T* const staged = sliding_.room();
    const T* const values = in.data() + first;
    unsigned nans = 0;
    for (std::size_t i = 0; i < count; ++i) {
      nans |= std::isnan(values[i]);
      staged[i] = std::isnan(values[i]) ? worst : values[i];
    }
    if (const std::uint8_t* const valid = in.valid())
      for (std::size_t i = 0; i < count; ++i) staged[i] = valid[first + i] != 0 ? staged[i] : worst;
    return in.valid() == nullptr && nans == 0;
  }

  /// Notes the newest value among the rows from `first` to `end`.
  void pass(const Rows& in, std::size_t first, std::size_t end) {
    std::size_t row = end;
    while (row > first && !in[row - 1]) --row;
    age_ = (row > first ? 0 : age_) + end - row;
    if (row > first) newest_is_nan_ = std::isnan(in.data()[row - 1]);
  }

  void deliver(Results out, Cursor& next, T best) const {
    out.data()[next.result] = newest_is_nan_ ? std::numeric_limits<T>::quiet_NaN() : best;
    out.valid()[next.result++] = age_ < width_;
    next.row += next.step;
  }

  void slide(Results out, Cursor& next, const Rows& in, std::size_t first, std::size_t count, bool is_plain) {
    const T* const best = sliding_.run(count);
    const std::size_t end = first + count;
    if (is_plain && next.step == 1 && next.row < end) {
      const std::size_t wanted = std::min(out.size() - next.result, end - next.row);
      std::copy_n(best + (next.row - first), wanted, out.data() + next.result);
      next = {next.result + wanted, next.row + wanted, 1};
    }
    std::size_t passed = first;
    while (next.result < out.size() && next.row < end) {
      pass(in, std::exchange(passed, next.row + 1), next.row + 1);
      deliver(out, next, best[next.row - first]);
    }
    pass(in, passed, end);
  }

  void fold_blocks(Results out, Cursor& next, const Rows& in, std::size_t first, std::size_t count) {
    for (std::size_t row = first, end = first + count; row < end;) {
      const std::size_t size = std::min(end - row, width_ - rows_of_block_);
      best_of_block_ = better(best_of(sliding_.room() + (row - first), size), best_of_block_);
      pass(in, row, row + size);
      row += size;
      rows_of_block_ += size;
      if (rows_of_block_ < width_) continue;
      if (next.result < out.size() && next.row + 1 == row) deliver(out, next, best_of_block_);
      rows_of_block_ = 0;
      best_of_block_ = worst;
    }
  }

  static T best_of(const T* values, std::size_t count) {
    constexpr std::size_t lanes = 16;
    T best = worst;
    std::size_t done = 0;
    if (std::is_floating_point_v<T> && count >= 2 * lanes) {
      std::array<T, lanes> partial;
      partial.fill(worst);
      for (; done + lanes <= count; done += lanes)
        for (std::size_t i = 0; i < lanes; ++i) partial[i] = better(values[done + i], partial[i]);
      for (const T each : partial) best = better(each, best);
      // The lanes have lost the order, which only the sign of a zero shows.
      if (best == 0) best = *std::find(std::reverse_iterator(values + done), std::reverse_iterator(values), best);
    }
    for (; done < count; ++done) best = better(values[done], best);
    return best;
  }

  std::size_t width_;
  bool covers_blocks_;
  Sliding<T, greatest> sliding_;
  /// How many NULLs have come since the last value.
  std::size_t age_;
  bool newest_is_nan_ = false;
  std::size_t rows_of_block_ = 0;
  T best_of_block_ = worst;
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
