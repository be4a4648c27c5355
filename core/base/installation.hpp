// The folder under which the plugins and the default manifest are installed. Only a front end can know it.
#pragma once

#include <string>

namespace rql {

/// Call it once, before any other thread uses the core.
void set_installation_prefix(std::string prefix);
const std::string& installation_prefix();

} // namespace rql
