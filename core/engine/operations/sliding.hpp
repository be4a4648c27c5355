// Folds over a sliding window in constant time for each record, whatever its width.
//
// In a window's slice, row r of the batch reads positions r to r + rows - 1.
#pragma once

#include "core/engine/operations/operation.hpp"

namespace rql::engine {

/// Where a window's state has got to.
class Progress {
public:
  /// Whether this batch goes on from the last one, with its numerators in the same unit.
  bool continues(const Batch& batch) {
    const Slice& in = batch.operands[0];
    const std::int32_t unit = in.denominators == nullptr ? in.denominator : 0;
    return std::exchange(next_, {batch.range.end, unit}) == std::pair(batch.range.first, unit);
  }

private:
  std::pair<std::int64_t, std::int32_t> next_ = {-endless, 0};
};

/// Van Herk's method, for any associative fold. Time is cut into chunks of one window, so each window is the end of one
/// chunk and the start of the next. The folds of all the ends are stored, and that of the start grows value by value.
template <class Item>
class Chunks {
public:
  Chunks(std::size_t rows, Item identity) : rows_(rows), identity_(identity) {}

  /// Says that the next batch's items do not go on from the last one's.
  void restart() { progress_ = {}; }

  /// `fold_ends(row, ends)` stores in ends[k], for k below rows - 1, the fold of positions row + k to row + rows - 2.
  /// `fold_rows(row, count, ends, start)` does so many rows, and gives the new fold of the start.
  void run(Batch& batch, auto fold_ends, auto fold_rows) {
    Item* const ends = ends_.reserve<Item>(rows_, batch.workspace.budget);
    if (!progress_.continues(batch)) used_ = rows_;
    for (std::size_t row = 0; row < batch.count;) {
      if (used_ == rows_) {
        fold_ends(row, ends);
        ends[rows_ - 1] = start_ = identity_;
        used_ = 0;
      }
      const std::size_t count = std::min(batch.count - row, rows_ - used_);
      start_ = fold_rows(row, count, ends + used_, start_);
      row += count;
      used_ += count;
    }
  }

  /// The same, from `item(position)`, `combine(newer, older)` and `emit(row, fold)`.
  void run(Batch& batch, auto item, auto combine, auto emit) {
    const std::size_t last = rows_ - 1;
    const auto fold_ends = [&](std::size_t row, Item* ends) {
      Item newer = identity_;
      for (std::size_t k = last; k-- > 0;) ends[k] = newer = combine(newer, item(row + k));
    };
    run(batch, fold_ends, [&](std::size_t row, std::size_t count, const Item* ends, Item start) {
      for (std::size_t k = 0; k < count; ++k) {
        start = combine(item(row + k + last), start);
        emit(row + k, combine(start, ends[k]));
      }
      return start;
    });
  }

private:
  std::size_t rows_;
  Item identity_;
  Progress progress_;
  Bytes ends_;
  Item start_ = {};
  std::size_t used_ = 0;
};

/// How many values each window holds.
class ValueCounter {
public:
  explicit ValueCounter(std::size_t rows) : rows_(rows) {}

  /// Null if the slice has no NULL.
  const std::int32_t* counts(Batch& batch);

private:
  std::size_t rows_;
  Progress progress_;
  /// Among the rows - 1 positions before the next batch's newest.
  std::int32_t carried_ = 0;
};

OperationPointer make_sliding_extreme(const recipe::Window& recipe, Type type);

} // namespace rql::engine
