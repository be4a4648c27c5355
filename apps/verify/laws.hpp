// What an aggregate or a recurrence must obey, though no comparison of two runs of one plan can show it.
#pragma once

#include <optional>

#include "core/host/functions.hpp"
#include "core/pipeline/deployment.hpp"

namespace rql::check {

struct Breach {
  std::string law;
  /// The call, its input and the two results.
  std::string evidence;
  std::string advice;
};

/// Calls the function's kernels directly, on numbers and with settings that it accepts.
std::optional<Breach> broken_law(const host::Function& function, const pipeline::Deployment& deployment);

} // namespace rql::check
