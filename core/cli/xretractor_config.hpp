// RetractorDB's configuration file, of which only the [storage] table matters here.
#pragma once

#include "core/run/options.hpp"

namespace rql::cli {

/// Reads the named file alone, or else the system's and then the user's. Throws Error(Fault::configuration).
run::Storing read_configuration(const std::optional<std::string>& path);

} // namespace rql::cli
