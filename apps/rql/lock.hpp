// `rql plugins --lock`: a deployment as one whole manifest, in which every library is pinned.
#pragma once

#include <string>

#include "core/pipeline/deployment.hpp"

namespace rql::cli {

/// Throws Error(Fault::configuration) if one manifest cannot say all that the deployment's do together.
std::string locked_manifest(const pipeline::Deployment& deployment);

} // namespace rql::cli
