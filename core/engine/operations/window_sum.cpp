// SUMC and AVG over a window.
#include <cmath>
#include <cstring>
#include <limits>

#include "core/engine/operations/fraction_sum.hpp"
#include "core/engine/operations/totals.hpp"

namespace rql::engine {
namespace {

/// Rounding makes the order matter, so each window is added up anew, many records to a vector.
template <class T>
class FloatingSum final : public Operation {
public:
  explicit FloatingSum(const recipe::Window& recipe)
      : aggregate_(recipe.aggregate), rows_(recipe.rows), counter_(rows_) {}

  void run(Batch& batch) override {
    const std::size_t at_once = std::max<std::size_t>(256, additions_between_polls / rows_);
    for (std::size_t row = 0; row < batch.count; row += at_once) {
      batch.workspace.supplier.poll();
      batch.kernels().window_sum(type_of<T>, batch.operands[0].as<T>() + row, rows_, batch.out.values<T>() + row,
                                 std::min(at_once, batch.count - row));
    }
    const std::int32_t* const counts = counter_.counts(batch);
    if (counts != nullptr) restore_negative_zeros(batch, counts);
    finish_sums(batch, aggregate_, {counts, static_cast<std::int32_t>(rows_)});
  }

private:
  static constexpr std::size_t additions_between_polls = 1 << 26;

  /// A NULL row holds +0, which changes no sum but one of nothing except -0.
  void restore_negative_zeros(Batch& batch, const std::int32_t* counts) const {
    const Slice in = batch.operands[0];
    T* const sums = batch.out.values<T>();
    for (std::size_t row = 0, count = batch.count; row < count; ++row) {
      if (sums[row] != 0 || counts[row] == 0) continue;
      std::size_t position = row;
      while (position < row + rows_ && (!in.has(position) || std::signbit(in.as<T>()[position]))) ++position;
      if (position == row + rows_) sums[row] = -T{0};
    }
  }

  Aggregate aggregate_;
  std::size_t rows_;
  ValueCounter counter_;
};

/// The same for windows that lie too far apart to share a vector.
template <class T>
class SparseFloatingSum final : public Operation {
public:
  explicit SparseFloatingSum(const recipe::Window& recipe) : recipe_(recipe) {}

  void run(Batch& batch) override {
    const Slice in = batch.operands[0];
    auto* const counts = batch.workspace.scratch<std::int32_t>(batch.count, 0);
    for (std::size_t row = 0; row < batch.count; ++row) {
      batch.workspace.supplier.poll();
      // Only this zero changes no sum.
      T sum = -T{0};
      std::int32_t count = 0;
      for (std::size_t oldest = row * recipe_.step, position = oldest + recipe_.rows; position-- > oldest;) {
        if (!in.has(position)) continue;
        sum += in.as<T>()[position];
        ++count;
      }
      batch.out.values<T>()[row] = sum;
      counts[row] = count;
    }
    finish_sums(batch, recipe_.aggregate, {counts});
  }

private:
  recipe::Window recipe_;
};

template <class T>
OperationPointer make_floating_sum(const recipe::Window& recipe) {
  if (recipe.step == 1) return std::make_unique<FloatingSum<T>>(recipe);
  return std::make_unique<SparseFloatingSum<T>>(recipe);
}

/// Bounds every partial sum of every window, from a survey of each batch. It remembers two generations of batches, and
/// the older always covers a window, so one large value is soon forgotten.
class Bound {
public:
  void start_batch(std::size_t rows) {
    if (newer_.size < rows) return;
    older_ = std::exchange(newer_, {});
    older_.lowest -= older_.total;
    older_.highest -= older_.total;
  }

  void add(Kernels::Survey survey, std::size_t count) {
    const double swing = static_cast<double>(count) * survey.magnitude;
    newer_.magnitude = std::max<double>(newer_.magnitude, survey.magnitude);
    newer_.lowest = std::min(newer_.lowest, newer_.total - swing);
    newer_.highest = std::max(newer_.highest, newer_.total + swing);
    // If the survey's sum has wrapped, the swing alone is already too much.
    newer_.total += survey.sum;
    newer_.size += count;
  }

  /// A partial sum has at most `rows` values, and is also the difference of two running totals.
  bool rules_out_overflow(std::size_t rows) const {
    const double by_magnitude = std::max(older_.magnitude, newer_.magnitude) * static_cast<double>(rows);
    const double by_totals = std::max(older_.highest, newer_.highest) - std::min(older_.lowest, newer_.lowest);
    return std::min(by_magnitude, by_totals) <= std::numeric_limits<std::int32_t>::max();
  }

private:
  struct Generation {
    std::size_t size = 0;
    double magnitude = 0;
    /// Running totals, from the start of the newer generation.
    double total = 0;
    double lowest = 0;
    double highest = 0;
  };

  Generation older_;
  Generation newer_;
};

/// The running sum wraps, and so is right whenever the true sum fits. What is left is to find where it does not.
class ExactSum final : public Operation {
public:
  explicit ExactSum(const recipe::Window& recipe)
      : aggregate_(recipe.aggregate), rows_(recipe.rows), counter_(rows_), partials_(rows_, {}),
        fractions_(aggregate_, rows_) {}

  void run(Batch& batch) override {
    const std::int64_t denominator = batch.shared_denominator();
    const auto rows = static_cast<std::int32_t>(rows_);
    if (denominator == 0 || !std::in_range<std::int32_t>(denominator * (aggregate_ == Aggregate::avg ? rows : 1)))
      return add_fractions(batch);

    slide(batch);
    const std::uint8_t* const fits = bound_.rules_out_overflow(rows_) ? nullptr : find_overflows(batch);
    // A fraction that does not fit may still do so in lowest terms.
    if (fits != nullptr && denominator != 1) return add_fractions(batch);
    overflowed |= fits != nullptr;
    finish_sums(batch, aggregate_, {counter_.counts(batch), rows}, static_cast<std::int32_t>(denominator), fits);
  }

private:
  void slide(Batch& batch) {
    const auto* const in = batch.operands[0].as<std::int32_t>();
    auto* const out = batch.out.values<std::int32_t>();
    const std::size_t last = rows_ - 1;
    if (!progress_.continues(batch)) {
      bound_ = {};
      carried_ = survey(batch, in, last);
    }
    bound_.start_batch(rows_);
    survey(batch, in + last, batch.count);
    out[0] = static_cast<std::int32_t>(carried_ + static_cast<std::uint32_t>(in[last]));
    batch.kernels().running_sum(out[0], in + rows_, in, out + 1, batch.count - 1);
    carried_ = static_cast<std::uint32_t>(out[batch.count - 1]) - static_cast<std::uint32_t>(in[batch.count - 1]);
  }

  /// Gives their sum. Short pieces keep the bound on running totals tight.
  std::uint32_t survey(const Batch& batch, const std::int32_t* values, std::size_t count) {
    constexpr std::size_t piece = 4096;
    std::uint32_t sum = 0;
    for (std::size_t done = 0; done < count; done += piece) {
      const std::size_t size = std::min(piece, count - done);
      const Kernels::Survey found = batch.kernels().survey(values + done, size);
      bound_.add(found, size);
      sum += static_cast<std::uint32_t>(found.sum);
    }
    return sum;
  }

  /// A mask that is clear where a partial sum overflows; null if none does.
  const std::uint8_t* find_overflows(Batch& batch) {
    const auto* const in = batch.operands[0].as<std::int32_t>();
    auto* const fits = batch.workspace.scratch<std::uint8_t>(batch.count);
    partials_.run(
        batch, [=](std::size_t position) { return Partials::of(in[position]); }, Partials::joined,
        [=](std::size_t row, const Partials& all) { fits[row] = all.fit() ? 1 : 0; });
    return std::memchr(fits, 0, batch.count) == nullptr ? nullptr : fits;
  }

  void add_fractions(Batch& batch) { overflowed |= fractions_.run(batch, counter_.counts(batch)); }

  Aggregate aggregate_;
  std::size_t rows_;
  ValueCounter counter_;
  Progress progress_;
  /// The sum of the rows - 1 values before the next batch's newest.
  std::uint32_t carried_ = 0;
  Bound bound_;
  Chunks<Partials> partials_;
  FractionSum fractions_;
};

} // namespace

const std::int32_t* ValueCounter::counts(Batch& batch) {
  const std::uint8_t* const valid = batch.operands[0].valid;
  if (valid == nullptr) return nullptr;
  const std::size_t last = rows_ - 1;
  if (!progress_.continues(batch)) carried_ = static_cast<std::int32_t>(std::count(valid, valid + last, 1));

  const Kernels& kernels = batch.kernels();
  const std::size_t count = batch.count;
  auto* const entering = batch.workspace.scratch<std::int32_t>(count);
  auto* const leaving = batch.workspace.scratch<std::int32_t>(count);
  auto* const counts = batch.workspace.scratch<std::int32_t>(count);
  kernels.widen(Type::byte, Type::integer, valid + last, entering, count);
  kernels.widen(Type::byte, Type::integer, valid, leaving + 1, count - 1);
  leaving[0] = 0;
  kernels.running_sum(carried_, entering, leaving, counts, count);
  carried_ = counts[count - 1] - valid[count - 1];
  return counts;
}

OperationPointer make_operation(const recipe::Window& recipe, const Column& column) {
  const Type type = column.shape.type;
  if (recipe.aggregate == Aggregate::min || recipe.aggregate == Aggregate::max)
    return make_sliding_extreme(recipe, type);
  if (type == Type::float32) return make_floating_sum<float>(recipe);
  if (type == Type::float64) return make_floating_sum<double>(recipe);
  return std::make_unique<ExactSum>(recipe);
}

} // namespace rql::engine
