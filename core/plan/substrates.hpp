// What the language says of the streams that the compiler makes: their names, and where they are kept.
#pragma once

#include <string>

#include "core/plan/plan.hpp"

namespace rql::plan {

/// The name of the substrate that computes one operator over `read`s, as in "STREAM_TIMEMOVE_3_a".
std::string substrate_name(const Plan& plan, NodeId from);

/// The storage profile that the plan's directives give to substrates.
Profile substrate_profile(const Plan& plan);

} // namespace rql::plan
