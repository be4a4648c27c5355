// The typed options of a pass, from a manifest's text and the pass's own defaults.
#pragma once

#include "core/host/pass_run.hpp"
#include "core/pipeline/yaml.hpp"

namespace rql::pipeline {

/// A value for every option that the pass declares. `mention` is where the pass was asked for.
host::Options read_options(const RqlPass& pass, const yaml::Node& given, const Place& mention);

} // namespace rql::pipeline
