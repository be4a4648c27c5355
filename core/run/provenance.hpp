// What produced a run's results, for their labels. docs/reference/storage.md lists the members.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/pipeline/deployment.hpp"
#include "core/plan/plan.hpp"

namespace rql::run {

/// What neither a compiled plan nor the deployment tells.
struct PlanHistory {
  /// The constants that the caller changed.
  std::map<std::string, std::string> constants = {};
  /// For a saved plan: how many of the deployment's passes it left out, and those that it had been through instead.
  std::size_t skipped_passes = 0;
  std::vector<std::string> earlier_passes = {};
};

/// A JSON object without white space. Each of `labels` streams gets a copy, so with many it is cut short.
/// It loads no plugin, so ask once the sources are open.
std::string provenance_json(const plan::Plan& plan, const pipeline::Deployment& deployment, const PlanHistory& history,
                            std::size_t labels);

/// A JSON array on one line that describes every plugin in full.
std::string plugins_json(const pipeline::Deployment& deployment);

} // namespace rql::run
