// Computing wide columns only in the rows that a WHERE keeps.
#pragma once

#include "core/engine/column.hpp"

namespace rql::engine {

/// Gives a gate to each costly column whose readers all want only the rows in which that gate is open, and bypasses
/// each Mask whose NULLs nothing would see. The columns are put in order again, and the blames follow them.
void gate_columns(std::vector<Column>& columns, std::vector<Blame>& blames);

} // namespace rql::engine
