// Where a stream that is not dense has its records, as a column.
#pragma once

#include "core/engine/lowering/inputs.hpp"

namespace rql::engine {

/// Empty for a dense stream. Its operands must have been lowered.
std::optional<Slots> lower_gate(Lowering& lowering, StreamId stream);

} // namespace rql::engine
