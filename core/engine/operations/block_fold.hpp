// MIN, MAX, AVG and SUMC over the blocks of EVERY.
#pragma once

#include "core/engine/operations/operation.hpp"

namespace rql::engine {

/// The type is RATIONAL, FLOAT or DOUBLE.
OperationPointer make_block_fold(const recipe::Summarise& recipe, Type type);

} // namespace rql::engine
