// Turns a compiled plan of streams into a plan of columns.
//
// It is naive: each operation that an output's streams hold gets a column, whether or not another is equal to it or
// anything reads it. Making that quick is the work of the column passes.
#pragma once

#include <span>

#include "core/engine/program.hpp"
#include "core/engine/timetable.hpp"
#include "core/host/columns.hpp"

namespace rql::engine {

/// The result has a sink for the records of each output, and one for each of its rules.
plan::Plan lower(const plan::Plan& streams, host::ColumnCalls& calls, const Timetable& timetable,
                 std::span<const Output> outputs, std::span<const ConstantSource> constants, bool is_live);

} // namespace rql::engine
