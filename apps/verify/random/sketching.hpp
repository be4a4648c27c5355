// From a user's query to a sketch, which can be mutated and cut down.
#pragma once

#include <optional>

#include <map>

#include "apps/verify/random/sketch.hpp"
#include "core/host/patterns.hpp"

namespace rql::check {

/// The two plans are of one query, fresh from the parser and compiled. Streams and columns get the names of a random
/// plan's, and WITH clauses are lost. Nothing if the query is large, or has something that a sketch cannot hold, such
/// as a generator.
std::optional<Sketch> sketch_of(const plan::Plan& parsed, const plan::Plan& compiled);

using TermsByName = std::map<std::string_view, Term>;

/// The pattern with a term for each of its names. That of a width must be a whole number.
std::optional<Term> term_of(const host::Pattern& pattern, const TermsByName& terms, const Fraction& interval);

} // namespace rql::check
