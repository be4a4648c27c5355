// Telling a wrong inexact pass from a plan that magnifies rounding.
#pragma once

#include "apps/verify/random/trial.hpp"

namespace rql::check {

/// Without the infinities, the NaNs, and the floating values that are near the ends of their range.
SourceData of_ordinary_size(SourceData data);

/// For a trial in which an inexact part has strayed past its tolerance: a trial that shows this to be the part's own
/// fault, or nothing if it is the plan's or the data's.
std::optional<Counterexample> own_fault(const Counterexample& trial, std::size_t part, Deployments& deployments,
                                        const Repertoire& repertoire);

} // namespace rql::check
