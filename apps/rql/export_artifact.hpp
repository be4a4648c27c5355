// `rql cat -o`: a stored stream through a writer.
#pragma once

#include "apps/rql/artifact_options.hpp"
#include "core/run/export.hpp"

namespace rql::cli {

/// Throws Error if `needs_interval` and neither the files nor the options tell it. Otherwise it is then 1.
run::StreamFacts facts_of(const storage::Artifact& artifact, const ArtifactOptions& options, bool needs_interval);

void export_artifact(const pipeline::Deployment& deployment, storage::Artifact& artifact,
                     const ArtifactOptions& options, const run::Shaping& shaping, const std::string& path);

} // namespace rql::cli
