// Checks an order of passes against what they need, establish and invalidate.
#pragma once

#include "core/pipeline/step.hpp"

namespace rql::pipeline {

/// Whether each pass that is on finds its needs met, and the last leaves a plan that can run.
bool is_sound(const Steps& steps);

/// Throws Error(Fault::configuration) unless the order is sound. It says which pass is misplaced and where it could go,
/// or which was turned off or removed though others need it.
void check_order(const Steps& steps, const Steps& removed = {});

/// The first position at which one more pass leaves the order sound; failing that, the first that meets its own needs.
std::size_t first_place_for(const Steps& steps, const Step& added);

} // namespace rql::pipeline
