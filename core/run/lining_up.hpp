// Where each stream lies in time, which is known only once the sources are open.
#pragma once

#include <optional>

#include "core/run/sources.hpp"

namespace rql::run {

/// Lines up the sources that meet by their starts, and so moves some of them to later indices. Each target gets its
/// origin and its clock. Gives a copy of the plan with the new origins, or nothing if they are all as compiled.
/// Throws Error if the sources cannot be lined up.
std::optional<plan::Plan> line_up(const plan::Plan& plan, const Options& options, Sources& sources,
                                  std::span<Target> targets);

} // namespace rql::run
