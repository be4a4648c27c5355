// The threads of a run. Each takes the next stretch of time, computes it and delivers it; none is in charge.
#pragma once

#include "core/run/sinks.hpp"

namespace rql::run {

/// Works through the whole scheduler, and gives the streams in which arithmetic overflowed, ascending.
/// If stretches fail, throws what the earliest did, which is what one thread would have met.
std::vector<engine::StreamId> work_through(Computation& computation, Sinks& sinks, const Options& options,
                                           const Interrupts& interrupts);

} // namespace rql::run
