// Chooses the kernels for a plan of columns, as a compiler's back end chooses instructions.
//
// It computes what the plan says, as the plan groups it, and neither shares nor moves any work. But an operation of the
// language may take several kernels, such as conversions before a sum, or none, if its operands are constants.
#pragma once

#include "core/engine/selection/graph.hpp"
#include "core/host/columns.hpp"

namespace rql::engine {

/// The columns must be verified and in order. `streams` is the plan from which they were lowered. The profiler may be
/// null.
Graph select_kernels(const plan::Plan& columns, const plan::Plan& streams, host::ColumnCalls& calls,
                     Profiler* profiler);

} // namespace rql::engine
