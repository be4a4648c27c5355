// Copying from one plan to another.
#pragma once

#include "core/plan/plan.hpp"

namespace rql::plan {

/// An equal plan, with no changes on record.
Plan copy_of(const Plan& plan);

/// A floating copy, with no locations, of a tree of another plan. The tree may have only standard attributes.
NodeId import_tree(Plan& plan, const Plan& other, NodeId top);

} // namespace rql::plan
