// The engine's columns read one another through the same index maps as the plan's streams.
#pragma once

#include "core/engine/range.hpp"
#include "core/plan/reach.hpp"

namespace rql::engine {

using plan::floor_quotient;
using plan::interleave_reach;
using plan::Ratio;
using plan::Reach;
using plan::saturated;
using plan::Wide;

/// The reach of the oldest record alone. Its first_reading() is the first record that reads nothing before an index.
inline Reach by_oldest(Reach reach) {
  reach.newest_phase = reach.oldest_phase;
  return reach;
}

/// Where the windows of an aggregate lie among the indices of its arguments.
///
/// A window is `width` indices long, and one ends at each index that leaves `phase` when divided by `step`. A sliding
/// aggregate has a step of 1. The blocks of EVERY k have the width k, the step k and the phase k - 1.
struct WindowEnds {
  std::int64_t width = 1;
  std::int64_t step = 1;
  std::int64_t phase = 0;

  /// The end of the first window that ends at this index or later.
  std::int64_t from(std::int64_t index) const {
    return saturated(-floor_quotient(Wide{phase} - index, step) * step + phase);
  }
  std::int64_t start_of(std::int64_t end) const { return end - width + 1; }

  friend bool operator==(const WindowEnds&, const WindowEnds&) = default;
};

} // namespace rql::engine
