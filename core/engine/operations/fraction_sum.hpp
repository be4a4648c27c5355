// Sliding sums of fractions that have unlike denominators, or that fit only in lowest terms.
#pragma once

#include <utility>

#include "core/engine/operations/sliding.hpp"

namespace rql::engine {

/// The sum of some consecutive values, and the extremes among its partial sums, newest value first.
struct Partials {
  std::int64_t sum = 0;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;

  static Partials of(std::int64_t value) { return {value, value, value}; }
  static Partials joined(const Partials& newer, const Partials& older) {
    return {newer.sum + older.sum, std::min(newer.lowest, newer.sum + older.lowest),
            std::max(newer.highest, newer.sum + older.highest)};
  }
  bool fit() const { return std::in_range<std::int32_t>(lowest) && std::in_range<std::int32_t>(highest); }
};

/// A window's sum is NULL if any of its partial sums, in lowest terms, does not fit. Adding each window anew would cost
/// its width. So a batch's values are brought to one denominator and slid as integers, and only a window whose partial
/// sums are too large in that unit is searched for one that stays so when it is reduced.
class FractionSum {
public:
  FractionSum(Aggregate aggregate, std::size_t rows) : aggregate_(aggregate), rows_(rows), partials_(rows, {}) {}

  /// `counts` are as from a ValueCounter. Gives whether a row overflowed.
  bool run(Batch& batch, const std::int32_t* counts);

private:
  Aggregate aggregate_;
  std::size_t rows_;
  Chunks<Partials> partials_;
};

} // namespace rql::engine
