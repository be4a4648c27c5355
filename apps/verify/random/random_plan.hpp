// Random plans, over every stream operator and form of function.
#pragma once

#include "apps/verify/random/repertoire.hpp"
#include "apps/verify/random/sketch.hpp"

namespace rql::check {

/// The plan is valid in the language, though a deployment's own passes may still refuse it.
Sketch random_plan(Dice& dice, const Repertoire& repertoire, bool has_new_forms);

} // namespace rql::check
