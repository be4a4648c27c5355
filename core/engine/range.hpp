// How the engine names streams and their records.
#pragma once

#include <cstddef>

#include "core/plan/range.hpp"

namespace rql::engine {

/// A stream's position among the operands of the plan's root. Lists "by stream" have an entry for each position.
using StreamId = std::size_t;

using plan::endless;
using plan::hull;
using plan::Range;

} // namespace rql::engine
