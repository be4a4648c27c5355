// What produced a run's results, for their labels. docs/artifact-format.md lists the members.
#pragma once

#include <map>
#include <string>

#include "core/pipeline/deployment.hpp"
#include "core/plan/plan.hpp"

namespace rql::run {

/// A JSON object without white space. Each of `labels` streams gets a copy, so with many it is cut short.
std::string provenance_json(const plan::Plan& plan, const pipeline::Deployment& deployment,
                            const std::map<std::string, std::string>& constants, std::size_t labels);

} // namespace rql::run
