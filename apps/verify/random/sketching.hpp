// From a user's query to a sketch, which can be mutated and cut down.
#pragma once

#include <optional>

#include "apps/verify/random/sketch.hpp"
#include "core/plan/plan.hpp"

namespace rql::check {

/// The two plans are of one query, fresh from the parser and compiled. Streams and columns get the names of a random
/// plan's, and WITH clauses are lost. Nothing if the query is large, or has something that a sketch cannot hold, such
/// as a generator.
std::optional<Sketch> sketch_of(const plan::Plan& parsed, const plan::Plan& compiled);

} // namespace rql::check
