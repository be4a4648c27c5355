// Small random changes to a plan. A wrong rewrite is most often one small step from a right one: it forgets a type, a
// constant, a width or a neighbour. So the plans next to one that a pass changes are where to look for its mistakes.
#pragma once

#include "apps/verify/random/repertoire.hpp"
#include "apps/verify/random/sketch.hpp"

namespace rql::check {

// Many of the results are not valid: the compiler is the judge of that.

Sketch mutated(Dice& dice, const Repertoire& repertoire, Sketch sketch);

/// With some windows, shifts and blocks past the sizes at which code tends to change its method or overflow.
Sketch widened(Dice& dice, Sketch sketch);

/// Without some of its statements, fields or outer operations.
Sketch narrowed(Dice& dice, Sketch sketch);

} // namespace rql::check
