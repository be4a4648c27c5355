// Streams that share no live source do not wait for each other.
//
// A lane is the targets that depend on the same live sources, and it has a time of its own, which goes as far as the
// slowest of those sources allows. With `x` made from `a`, `y` from `b` and `z` from both, there are three lanes. Each
// live source has a lane to itself even if no target is in it, so that it is always taken as it comes. A lane that has
// no live source to wait for keeps up with the one that is furthest. A run without live sources has one lane.
#pragma once

#include "core/run/live_input.hpp"

namespace rql::run {

struct Lane {
  /// Positions in LiveInput::sources().
  std::vector<std::size_t> sources;
  std::vector<const Target*> targets = {};
  /// Its targets' records have been handed out up to this time.
  Fraction time = 0;
};

/// Sets Target::lane. The first lanes are those of the sources, in order. `in_step` puts everything in one lane
/// instead.
std::vector<Lane> divide_into_lanes(const plan::Plan& plan, std::span<Target> targets, const LiveInput& live,
                                    bool in_step);

} // namespace rql::run
