// Whether a stream's slots stand for the steps of a scale, as those of a spectrum stand for frequencies.
#pragma once

#include <optional>
#include <string_view>

#include "core/plan/plan.hpp"

namespace rql::plan {

/// Slot i stands for i times `step` of `unit`. The unit lasts as long as the plan.
struct Axis {
  std::string_view unit;
  double step = 0;
};

/// For a stream of a compiled plan. An operator declares the axis, and it lasts as long as each slot is made from the
/// same slot of one input, as in `SELECT *` and `SELECT log10(s[_])`.
std::optional<Axis> axis_of(const Plan& plan, NodeId stream);

} // namespace rql::plan
