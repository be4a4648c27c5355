// Following a stored stream while runs write it, as `tail -f` follows a file.
#pragma once

#include <functional>

#include "apps/rql/artifact_options.hpp"

namespace rql::cli {

/// `is_new` is set in the first call, and again whenever another run has started the stream afresh.
using ShowRecords = std::function<void(storage::Artifact& artifact, storage::Positions range, bool is_new)>;

/// Shows each record once, soon after it is stored. Returns at the end of the range that the options ask for, or when
/// nothing reads standard output any more.
void follow(const ArtifactOptions& options, const ShowRecords& show);

} // namespace rql::cli
