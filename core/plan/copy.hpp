// Copying from one plan to another.
#pragma once

#include <functional>

#include "core/plan/plan.hpp"

namespace rql::plan {

/// An equal plan, with no changes on record.
Plan copy_of(const Plan& plan);

/// A floating copy of a tree of another plan, which has no keys that this one lacks. Locations mean something only if
/// the two have the same source.
NodeId import_tree(Plan& plan, const Plan& other, NodeId top, bool with_locations = false);

/// Changes each location in a tree, and in the trees that its attributes hold. An empty one stays empty.
void relocate(Plan& plan, NodeId top, const std::function<Location(Location)>& moved);

} // namespace rql::plan
