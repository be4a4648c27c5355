// The ways to make a plan a little simpler, for cutting a counterexample down to what matters.
#pragma once

#include "apps/verify/random/sketch.hpp"
#include "core/plan/plan.hpp"

namespace rql::check {

/// Sketches that are each simpler than this one, the boldest first. Many are not valid: the compiler is the judge of
/// that. `compiled` is this sketch's plan. No chain of such steps goes on for ever.
std::vector<Sketch> simpler_sketches(const Sketch& sketch, const plan::Plan& compiled);

} // namespace rql::check
