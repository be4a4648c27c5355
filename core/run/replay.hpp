// Stored records as the source of a run. Its plan declares them and computes nothing, so it needs no plugin.
#pragma once

#include "core/run/output.hpp"
#include "core/storage/artifact.hpp"

namespace rql::run {

/// Takes the records at some positions through an output, and opens that if need be. Position 0 has the index `origin`.
/// Any of the run's threads may call `on_block`, which may throw.
void replay(storage::Artifact& artifact, storage::Positions range, std::int64_t origin, Output& output,
            const std::function<void()>& on_block = {});

/// The same for a receiver of columns. The stream must not be sparse, nor the range have a missing segment.
void replay(storage::Artifact& artifact, storage::Positions range, std::int64_t origin,
            value::ColumnReceiver& receiver);

} // namespace rql::run
