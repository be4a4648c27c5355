// The reader of stored streams. It is the one format that the core knows, and is otherwise a reader like any other.
#pragma once

#include "core/host/readers.hpp"

namespace rql::host {

const Reader& artifact_reader();

} // namespace rql::host
