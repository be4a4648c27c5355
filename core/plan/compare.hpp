// Structural equality of trees: kinds, operands and semantic attributes. Locations and annotations do not count.
#pragma once

#include <cstdint>

#include "core/plan/plan.hpp"

namespace rql::plan {

bool equal(const Plan& plan, NodeId a, NodeId b);

/// Equal trees have equal hashes.
std::uint64_t hash(const Plan& plan, NodeId node);

} // namespace rql::plan
