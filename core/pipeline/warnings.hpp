// Making warnings errors, where a deployment asks for that.
#pragma once

#include "core/pipeline/deployment.hpp"

namespace rql::pipeline {

/// Calls `work` with where to report. If the deployment makes warnings errors, it fails at the end with all of them.
void with_report(const Deployment& deployment, const Report& report, const std::function<void(const Report&)>& work);

} // namespace rql::pipeline
