// A deployment in JSON. Each function gives one line, without its line break.
#pragma once

#include <string>

#include "core/pipeline/deployment.hpp"

namespace rql::run {

/// What is kept with a stored result: {"release", "switches": {NAME: true}, "plugins": [{"kind", "name", "version",
/// "enabled", "required", "options": {NAME: VALUE}}]}. A plugin that is not bundled also has "library" and "sha256".
/// Bundled functions, readers and writers without options are left out, since the release says all about them.
/// It loads nothing, so ask once the sources are open. If a saved plan skipped the first passes, they and the switches
/// are left out too.
std::string deployment_json(const pipeline::Deployment& deployment, std::size_t skipped_passes);

/// An array that describes every plugin in full.
std::string plugins_json(const pipeline::Deployment& deployment);

} // namespace rql::run
