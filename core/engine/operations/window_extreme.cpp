// MIN and MAX over a window.
#include <cmath>
#include <limits>

#include "core/engine/operations/sliding.hpp"
#include "core/value/rational.hpp"

namespace rql::engine {
namespace {

/// What loses to every value.
template <class T, bool greatest>
constexpr T worst() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_same_v<T, Rational>)
    return {greatest ? -1 : 1, 0};
  else if constexpr (Limits::has_infinity)
    return greatest ? -Limits::infinity() : Limits::infinity();
  else
    return greatest ? Limits::min() : Limits::max();
}

/// Of two equals the newer wins, which decides between 0 and -0.
template <bool greatest>
constexpr auto better = []<class T>(T newer, T older) {
  if constexpr (std::is_same_v<T, Rational>)
    return (greatest ? value::less(newer, older) : value::less(older, newer)) ? older : newer;
  else
    return (greatest ? newer < older : older < newer) ? older : newer;
};

/// T is the type of the lanes.
template <class T, bool greatest>
class Extreme : public Operation {
public:
  explicit Extreme(std::size_t rows) : rows_(rows), chunks_(rows, worst<T, greatest>()) {}

  void run(Batch& batch) override {
    slide(batch);
    mark_nulls(batch);
  }

protected:
  void slide(Batch& batch) {
    const Slice in = batch.operands[0];
    T* const out = batch.out.values<T>();
    // A NaN is never strictly beyond anything, so it counts only as the first value; mark_nulls() sees to that.
    const auto item = [=](std::size_t position) {
      const T value = in.as<T>()[position];
      return in.has(position) && !std::isnan(value) ? value : worst<T, greatest>();
    };
    chunks_.run(batch, item, better<greatest>, [=](std::size_t row, T best) { out[row] = best; });
  }

  void mark_nulls(Batch& batch) {
    const Slice in = batch.operands[0];
    const std::size_t last = rows_ - 1;
    if (in.valid == nullptr &&
        (std::is_integral_v<T> || !batch.kernels().has_nan(type_of<T>, in.as<T>() + last, batch.count)))
      return;

    if (!progress_.continues(batch))
      for (age_ = 0; age_ < last && !in.has(last - 1 - age_);) ++age_;
    std::uint8_t* const mask = batch.out.valid();
    T* const out = batch.out.values<T>();
    std::size_t age = age_;
    for (std::size_t row = 0, count = batch.count; row < count; ++row) {
      age = in.has(row + last) ? 0 : age + 1;
      mask[row] = age <= last ? 1 : 0;
      if constexpr (std::is_floating_point_v<T>)
        if (age <= last && std::isnan(in.as<T>()[row + last - age])) out[row] = std::numeric_limits<T>::quiet_NaN();
    }
    age_ = age;
  }

  std::size_t rows_;
  Chunks<T> chunks_;

private:
  Progress progress_;
  /// How many NULLs have come since the last value.
  std::size_t age_ = 0;
};

template <bool greatest>
class ExactExtreme final : public Extreme<std::int32_t, greatest> {
public:
  explicit ExactExtreme(std::size_t rows)
      : Extreme<std::int32_t, greatest>(rows), fractions_(rows, worst<Rational, greatest>()) {}

  void run(Batch& batch) override {
    const Slice& in = batch.operands[0];
    batch.out.share_denominator(in.denominator);
    if (in.denominators != nullptr)
      slide_fractions(batch);
    else if (in.valid != nullptr)
      this->slide(batch);
    else if (this->rows_ < wide)
      double_up(batch);
    else
      slide_vectors(batch);
    this->mark_nulls(batch);
  }

private:
  static constexpr Aggregate aggregate = greatest ? Aggregate::max : Aggregate::min;
  /// A chunk of fewer values than this is too short for vectors.
  static constexpr std::size_t wide = 256;

  /// Each pass joins two windows into one of up to twice the width.
  void double_up(Batch& batch) const {
    const auto* narrow = batch.operands[0].as<std::int32_t>();
    const std::size_t size = batch.count + this->rows_ - 1;
    auto* spare = batch.workspace.scratch<std::int32_t>(size);
    auto* other = batch.workspace.scratch<std::int32_t>(size);
    for (std::size_t width = 1; width < this->rows_; std::swap(spare, other)) {
      const std::size_t shift = std::min(width, this->rows_ - width);
      width += shift;
      std::int32_t* const wider = width == this->rows_ ? batch.out.values<std::int32_t>() : spare;
      batch.kernels().extremes(aggregate, narrow, narrow + shift, wider, size + 1 - width);
      narrow = wider;
    }
  }

  void slide_vectors(Batch& batch) {
    const Kernels& kernels = batch.kernels();
    const auto* const in = batch.operands[0].as<std::int32_t>();
    auto* const out = batch.out.values<std::int32_t>();
    const std::size_t last = this->rows_ - 1;
    this->chunks_.run(
        batch, [&](std::size_t row, std::int32_t* ends) { kernels.remaining_extreme(aggregate, in + row, ends, last); },
        [&](std::size_t row, std::size_t count, const std::int32_t* ends, std::int32_t start) {
          start = kernels.running_extreme(aggregate, start, in + row + last, out + row, count);
          kernels.keep_extreme(aggregate, Type::integer, ends, nullptr, out + row, nullptr, count);
          return start;
        });
  }

  void slide_fractions(Batch& batch) {
    const Slice in = batch.operands[0];
    auto* const numerators = batch.out.values<std::int32_t>();
    std::int32_t* const denominators = batch.out.denominators();
    const auto item = [=](std::size_t position) {
      return in.has(position) ? in.rational(position) : worst<Rational, greatest>();
    };
    fractions_.run(batch, item, better<greatest>, [=](std::size_t row, Rational best) {
      numerators[row] = best.numerator;
      denominators[row] = std::max(best.denominator, 1);
    });
  }

  Chunks<Rational> fractions_;
};

template <bool greatest>
OperationPointer make_extreme(std::size_t rows, Type type) {
  if (type == Type::float32) return std::make_unique<Extreme<float, greatest>>(rows);
  if (type == Type::float64) return std::make_unique<Extreme<double, greatest>>(rows);
  return std::make_unique<ExactExtreme<greatest>>(rows);
}

} // namespace

OperationPointer make_sliding_extreme(const recipe::Window& recipe, Type type) {
  return (recipe.aggregate == Aggregate::max ? make_extreme<true> : make_extreme<false>)(recipe.rows, type);
}

} // namespace rql::engine
