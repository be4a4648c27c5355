// Whether the files of an earlier run may be replaced or continued by those of this plan.
#pragma once

#include <optional>
#include <string>

#include "core/base/diagnostic.hpp"
#include "core/storage/label.hpp"

namespace rql::storage {

/// Compares the descriptor at `path`, if there is one, with the planned one. Gives the error to show if they differ.
std::optional<Diagnostic> schema_mismatch(const std::string& path, const Descriptor& planned, bool rotating);

/// Why the planned records cannot follow the stored ones; empty if they can.
std::string obstacle_to_appending(const Label& stored, const Label& planned);

} // namespace rql::storage
