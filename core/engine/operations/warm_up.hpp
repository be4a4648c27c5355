// A recurrence whose past fades, computed frame by frame so that it can start anywhere.
#pragma once

#include <functional>

#include "core/engine/operations/operation.hpp"

namespace rql::engine {

/// Thrown if the engine has jumped to a frame whose warm-up has too many NULLs. It must start further back.
struct TooShortAWarmUp {};

/// `instance` makes the recurrence itself, at rest.
OperationPointer make_warming_up(const Column& column, std::function<OperationPointer()> instance);

} // namespace rql::engine
