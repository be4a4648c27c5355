// What the operations that call a plugin share: columns as the C interface wants them, and results back in a buffer.
#pragma once

#include "core/engine/operations/operation.hpp"
#include "core/host/kernel.hpp"

namespace rql::engine {

/// So many of the batch's rows of each operand. The list lasts as the batch's scratch does.
std::span<const RqlColumn> arguments_in(Batch& batch, const Column& column, std::size_t row, std::size_t count);

/// Calls the kernel for one result in each row of the batch.
void fill_batch(Batch& batch, host::Kernel& kernel, const host::Kernel::Rows& rows,
                std::span<const RqlColumn> arguments);

} // namespace rql::engine
