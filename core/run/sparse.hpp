// The records of a sparse stream, in the forms that other things need.
#pragma once

#include "core/input/batch.hpp"
#include "core/run/targets.hpp"

namespace rql::run {

/// The same records, as the fewest views that each have consecutive indices.
std::vector<value::Records> consecutive_runs(const value::Records& records, const value::Schema& schema);

/// A record for each index of the range, which holds them all: NULLs where there is none. The view lies in `room`.
value::Records with_nulls_between(const value::Records& records, const value::Schema& schema, engine::Range range,
                                  input::Batch& room);

/// A target's own records as a stream that read it would get them, at each of the engine's indices.
value::Records at_every_index(const Results& results, const Target& target, const value::Schema& schema,
                              input::Batch& room);

} // namespace rql::run
