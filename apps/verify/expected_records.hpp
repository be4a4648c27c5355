// The values that a case lists: separated by blanks or commas, with NULL for a missing one and quotes around a text.
#pragma once

#include <optional>
#include <string>

#include "core/pipeline/deployment.hpp"

namespace rql::check {

/// The same values as a text source spells them.
std::string as_source_text(std::string_view values);

/// Runs the plan to the end of its input. Gives what is wrong, unless the stream's slots are these values, record after
/// record. Throws what the run does.
std::optional<Diagnostic> compare_with_records(const plan::Plan& plan, const pipeline::Deployment& deployment,
                                               const std::string& stream, std::string_view values);

} // namespace rql::check
