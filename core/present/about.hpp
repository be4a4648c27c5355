// What produced a stored stream, from its label.
#pragma once

#include <string>

#include "core/storage/artifact.hpp"

namespace rql::present {

/// One JSON object on one line.
std::string about_json(const storage::Artifact& artifact);
/// The same facts, for a person.
std::string about_text(const storage::Artifact& artifact);

} // namespace rql::present
