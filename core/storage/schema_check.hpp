// Whether the files of an earlier run may be replaced by those of this plan.
#pragma once

#include <optional>
#include <string>

#include "core/base/diagnostic.hpp"
#include "core/storage/descriptor.hpp"

namespace rql::storage {

/// Compares the descriptor at `path`, if there is one, with the planned one. Gives the error to show if they differ.
std::optional<Diagnostic> schema_mismatch(const std::string& path, const Descriptor& planned, bool rotating);

} // namespace rql::storage
