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

} // namespace rql::engine
