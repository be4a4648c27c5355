// Plans that hold what a pass looks for. Few random expressions would ever match a pattern of any size.
#pragma once

#include "apps/verify/random/repertoire.hpp"
#include "apps/verify/random/sketch.hpp"

namespace rql::check {

/// A few expressions that fit a pattern, with slots, numbers and small expressions for its names. The types are taken
/// at random, so the plan may not be valid. Nothing if the pattern is too large.
std::optional<Sketch> pattern_plan(Dice& dice, const Repertoire& repertoire, const host::Functions& functions,
                                   std::string_view pattern);

} // namespace rql::check
