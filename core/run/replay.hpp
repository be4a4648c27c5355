// Stored records as the source of a run. Its plan declares them and computes nothing, so it needs no plugin.
//
// The run goes by position. To it a sparse stream is like any other, with a first field that holds the index.
#pragma once

#include "core/run/output.hpp"
#include "core/storage/artifact.hpp"

namespace rql::run {

/// Takes the records at some positions through an output, and opens that if need be. Position 0 has the index `origin`.
/// Any of the run's threads may call `on_batch`, which may throw.
void replay(storage::Artifact& artifact, storage::Positions range, std::int64_t origin, Output& output,
            const std::function<void()>& on_batch = {});

/// Gives a receiver the records one after another, as if the first had the index `first`. If the stream is sparse or
/// lacks a segment, it returns their true indices, counted from the stream's origin.
std::vector<std::int64_t> replay(storage::Artifact& artifact, std::int64_t first, value::ColumnReceiver& receiver);

} // namespace rql::run
