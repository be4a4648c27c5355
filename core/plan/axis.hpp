// Whether a stream's slots lie along an axis, as those of a spectrum stand for frequencies.
#pragma once

#include <optional>

#include <rql/axis.hpp>

#include "core/plan/plan.hpp"

namespace rql::plan {

/// For a stream whose fields are final. An operator states the axis, and it lasts as long as each slot is made from the
/// same slot of one input, as in `SELECT *` and `SELECT log10(s[_])`.
std::optional<SlotAxis> axis_of(const Plan& plan, NodeId stream);

/// That of the first operand of an operator in FROM, which has so many slots.
std::optional<SlotAxis> operand_axis(const Plan& plan, NodeId from, std::int64_t slots);

} // namespace rql::plan
