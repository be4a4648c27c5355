// Lengths of time on the command line.
#pragma once

#include <optional>
#include <string_view>

#include <rql/fraction.hpp>

namespace rql::cli {

/// Reads "90", "1.5" or "1/360", exactly, with an optional unit: us, ms, s, min, h or d. None for any other text.
std::optional<Fraction> parse_seconds(std::string_view text);

} // namespace rql::cli
