// Structural equality of trees: kinds, operands and semantic attributes. Locations and annotations do not count.
#pragma once

#include <cstdint>

#include "core/plan/plan.hpp"

namespace rql::plan {

bool equal(const Plan& plan, NodeId a, NodeId b);

/// Equal trees have equal hashes.
std::uint64_t hash(const Plan& plan, NodeId node);

/// Whether two nodes have the same semantic attributes, whatever their operands. It says no if one of those is a node.
bool same_attributes(const Plan& plan, NodeId a, NodeId b);

} // namespace rql::plan
