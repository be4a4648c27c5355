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

} // namespace rql::engine
