// Turns the streams of a compiled plan into columns.
#pragma once

#include <span>

#include "core/engine/lowering/graph.hpp"
#include "core/engine/program.hpp"
#include "core/engine/timeline.hpp"

namespace rql::engine {

/// The graph has a Pack for the records of each output, and a Fire for each of its rules.
Graph lower(const plan::Plan& plan, const host::Functions& functions, const Timeline& timeline,
            std::span<const Output> outputs, std::span<const ConstantSource> constants);

} // namespace rql::engine
