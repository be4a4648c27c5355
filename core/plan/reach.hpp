// Index maps: which records of an operand the records of a result are made from.
#pragma once

#include <algorithm>
#include <utility>

#include <rql/fraction.hpp>

#include "core/plan/range.hpp"

namespace rql::plan {

/// Holds any index times any term of a ratio.
using Wide = Fraction::Term;

inline Wide floor_quotient(Wide dividend, std::int64_t divisor) {
  if (divisor == 1) return dividend;
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

inline std::int64_t saturated(Wide index) {
  return static_cast<std::int64_t>(std::clamp<Wide>(index, -endless, endless));
}

/// The operand passes `operand` records while the result passes `result`. In lowest terms.
struct Ratio {
  std::int64_t operand = 1;
  std::int64_t result = 1;

  friend bool operator==(const Ratio&, const Ratio&) = default;
};

/// Record n reads the operand's records from oldest(n) to newest(n). That may be none, but neither ever decreases.
struct Reach {
  Ratio ratio = {};
  /// These two count in 1/ratio.result of a record.
  std::int64_t oldest_phase = 0;
  std::int64_t newest_phase = 0;
  std::int64_t offset = 0;

  std::int64_t oldest(std::int64_t n) const { return saturated(at(n, oldest_phase)); }
  std::int64_t newest(std::int64_t n) const { return saturated(at(n, newest_phase)); }

  Range of(Range range) const {
    if (range.empty()) return {};
    // One that lies beyond all indices must not pass for empty.
    return {std::min(oldest(range.first), endless - 1), saturated(at(range.end - 1, newest_phase) + 1)};
  }

  /// The first record that reads this one of the operand's, or a later one.
  std::int64_t first_reading(std::int64_t index) const {
    return saturated(-floor_quotient(newest_phase - (Wide{index} - offset) * ratio.result, ratio.operand));
  }

private:
  Wide at(std::int64_t n, std::int64_t phase) const {
    return floor_quotient(Wide{n} * ratio.operand + phase, ratio.result) + offset;
  }
};

/// The reach of an interleave into one of its operands. `left` is the ratio of the left one.
inline Reach interleave_reach(Ratio left, std::size_t operand) {
  if (operand == 0) return {left, 0, left.operand - left.result};
  const Ratio right{left.result - left.operand, left.result};
  return {right, right.result - 1, right.operand - 1};
}

} // namespace rql::plan
