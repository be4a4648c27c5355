// Each gives what the same aggregate gives over a window of the block's width, which is folded newest value first. An
// extreme needs no values for that. A sum does, so it is taken in pieces of limited length, and those are added up.
#include "core/engine/operations/block_fold.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/engine/operations/tally.hpp"
#include "core/value/rational.hpp"

namespace rql::engine {
namespace {

template <class T>
T value_at(const Slice& slice, std::size_t row) {
  if constexpr (std::is_same_v<T, Rational>)
    return slice.rational(row);
  else
    return slice.as<T>()[row];
}

template <class T>
class BlockSum {
public:
  using Value = T;

  explicit BlockSum(Aggregate aggregate) : divides_(aggregate == Aggregate::avg) {}

  void add(const Slice& in, std::size_t row, std::size_t end) {
    if (const std::size_t held = piece_.size(); in.valid == nullptr && held + (end - row) <= longest_piece) {
      piece_.resize(held + (end - row));
      for (T& value : std::span(piece_).subspan(held)) value = value_at<T>(in, row++);
    }
    for (; row < end; ++row) {
      if (!in.has(row)) continue;
      if (piece_.size() == longest_piece) close_piece();
      piece_.push_back(value_at<T>(in, row));
    }
  }

  std::optional<T> result(bool& overflowed) {
    if (piece_.empty()) return std::nullopt;
    close_piece();
    if (total_ && divides_) total_ = mean(*total_);
    overflowed |= !total_;
    return total_;
  }

  void clear() {
    piece_.clear();
    count_ = 0;
  }

private:
  static constexpr std::size_t longest_piece = 1 << 16;

  static std::optional<T> plus(T a, T b) {
    if constexpr (std::is_same_v<T, Rational>)
      return value::add(a, b);
    else
      return a + b;
  }

  std::optional<T> mean(T sum) const {
    if constexpr (std::is_same_v<T, Rational>)
      return value::fitted(sum.numerator, sum.denominator * count_);
    else
      return sum / static_cast<T>(count_);
  }

  std::optional<T> sum_of_piece() const {
    // Whole numbers whose magnitudes fit together cannot overflow in any order.
    if constexpr (std::is_same_v<T, Rational>) {
      std::int64_t sum = 0;
      std::int64_t bound = 0;
      bool are_whole = true;
      for (const auto [numerator, denominator] : piece_) {
        sum += numerator;
        bound += std::abs(std::int64_t{numerator});
        are_whole &= denominator == 1;
      }
      if (are_whole && std::in_range<std::int32_t>(bound)) return Rational{static_cast<std::int32_t>(sum), 1};
    }
    std::optional<T> sum = piece_.back();
    for (std::size_t older = piece_.size() - 1; sum && older-- > 0;) sum = plus(*sum, piece_[older]);
    return sum;
  }

  void close_piece() {
    const std::optional<T> sum = sum_of_piece();
    total_ = count_ == 0 ? sum : total_ && sum ? plus(*total_, *sum) : std::nullopt;
    count_ += std::ssize(piece_);
    piece_.clear();
  }

  bool divides_;
  std::vector<T> piece_;
  /// Of the closed pieces. A total of nothing has overflowed.
  std::optional<T> total_;
  std::int64_t count_ = 0;
};

/// Of two equals the newer wins, which decides between 0 and -0. A NaN counts only if it is the newest value.
template <class T, bool greatest>
class BlockExtreme {
public:
  using Value = T;

  explicit BlockExtreme(Aggregate /*aggregate*/) {}

  void add(const Slice& in, std::size_t row, std::size_t end) {
    if constexpr (std::is_floating_point_v<T>) {
      if (in.valid == nullptr && add_quickly({in.as<T>() + row, end - row})) return;
    } else if (in.valid == nullptr && in.denominators == nullptr) {
      return add({best_of(std::span(in.as<std::int32_t>() + row, end - row)), in.denominator});
    }
    for (; row < end; ++row)
      if (in.has(row)) add(value_at<T>(in, row));
  }

  std::optional<T> result(bool& /*overflowed*/) const { return ends_with_nan_ ? nan() : best_; }

  void clear() { *this = BlockExtreme(Aggregate{}); }

private:
  static std::optional<T> nan() { return std::numeric_limits<T>::quiet_NaN(); }

  static bool beats(T a, T b) {
    if constexpr (std::is_same_v<T, Rational>)
      return greatest ? value::less(b, a) : value::less(a, b);
    else
      return greatest ? b < a : a < b;
  }

  void add(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      ends_with_nan_ = std::isnan(value);
      if (ends_with_nan_) return;
    }
    if (!best_ || !beats(*best_, value)) best_ = value;
  }

  /// Several lanes at once, in any order.
  template <class Number>
  static Number best_of(std::span<const Number> values) {
    const auto better = [](Number challenger, Number holder) {
      return (greatest ? holder < challenger : challenger < holder) ? challenger : holder;
    };
    std::array<Number, 8> lanes;
    lanes.fill(values.front());
    std::size_t row = 0;
    for (; row + lanes.size() <= values.size(); row += lanes.size())
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < 8; ++lane) lanes[lane] = better(values[row + lane], lanes[lane]);
    Number best = lanes[0];
    for (const Number value : lanes) best = better(value, best);
    for (const Number value : values.subspan(row)) best = better(value, best);
    return best;
  }

  /// It declines where the order matters: for a zero, or after a leading NaN.
  bool add_quickly(std::span<const T> values) {
    const T best = best_of(values);
    if (best == 0 || std::isnan(best)) return false;
    add(best);
    add(values.back());
    return true;
  }

  std::optional<T> best_;
  bool ends_with_nan_ = false;
};

template <class Fold>
class BlockFolds final : public Operation {
public:
  explicit BlockFolds(const recipe::Summarise& recipe) : fold_(recipe.aggregate), windows_(recipe.windows) {}

  void run(Batch& batch) override {
    if (batch.range.first != std::exchange(next_, batch.range.end)) fold_.clear();
    if constexpr (std::is_same_v<Value, Rational>) std::fill_n(batch.out.denominators(), batch.count, 1);
    std::size_t row = 0;
    for (auto last = static_cast<std::size_t>(windows_.from(batch.range.first) - batch.range.first); last < batch.count;
         last += windows_.step) {
      fold_.add(batch.operands[0], std::exchange(row, last + 1), last + 1);
      const std::optional<Value> result = fold_.result(overflowed);
      fold_.clear();
      put(batch, last, result.value_or(Value{}));
      if (!result) batch.mask()[last] = 0;
    }
    if (row < batch.count) fold_.add(batch.operands[0], row, batch.count);
  }

private:
  using Value = typename Fold::Value;

  static void put(Batch& batch, std::size_t row, Value value) {
    if constexpr (std::is_same_v<Value, Rational>) {
      batch.out.values<std::int32_t>()[row] = value.numerator;
      batch.out.denominators()[row] = value.denominator;
    } else {
      batch.out.values<Value>()[row] = value;
    }
  }

  Fold fold_;
  WindowEnds windows_;
  std::int64_t next_ = -endless;
};

template <class T>
OperationPointer make_block_fold_of(const recipe::Summarise& recipe) {
  if (recipe.aggregate == Aggregate::min) return std::make_unique<BlockFolds<BlockExtreme<T, false>>>(recipe);
  if (recipe.aggregate == Aggregate::max) return std::make_unique<BlockFolds<BlockExtreme<T, true>>>(recipe);
  return std::make_unique<BlockFolds<BlockSum<T>>>(recipe);
}

template <class Fold>
class FoldTally final : public Tally {
public:
  explicit FoldTally(Aggregate aggregate) : fold_(aggregate) {}

  void add(std::span<const Slice> arguments, std::size_t rows) override { fold_.add(arguments[0], 0, rows); }
  void finish(std::span<const Slice> arguments, std::size_t rows, std::span<value::Scalar> results) override {
    add(arguments, rows);
    const auto result = fold_.result(overflowed);
    fold_.clear();
    results[0] = result ? value::Scalar(*result) : value::Scalar();
  }

private:
  Fold fold_;
};

template <class T>
std::unique_ptr<Tally> make_tally_of(Aggregate aggregate) {
  if (aggregate == Aggregate::min) return std::make_unique<FoldTally<BlockExtreme<T, false>>>(aggregate);
  if (aggregate == Aggregate::max) return std::make_unique<FoldTally<BlockExtreme<T, true>>>(aggregate);
  return std::make_unique<FoldTally<BlockSum<T>>>(aggregate);
}

} // namespace

std::unique_ptr<Tally> make_built_in_tally(Aggregate aggregate, Type type) {
  if (type == Type::float32) return make_tally_of<float>(aggregate);
  return type == Type::float64 ? make_tally_of<double>(aggregate) : make_tally_of<Rational>(aggregate);
}

OperationPointer make_block_fold(const recipe::Summarise& recipe, Type type) {
  if (type == Type::float32) return make_block_fold_of<float>(recipe);
  return type == Type::float64 ? make_block_fold_of<double>(recipe) : make_block_fold_of<Rational>(recipe);
}

} // namespace rql::engine
