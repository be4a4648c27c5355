// The typed options of a pass or a function, from a manifest's text and the plugin's own defaults.
#pragma once

#include <span>

#include "core/host/options.hpp"
#include "core/pipeline/yaml.hpp"

namespace rql::pipeline {

/// The options that a plugin declares. Errors are Error(Fault::configuration).
struct DeclaredOptions {
  /// As in "pass 'rateBudget'".
  std::string owner;
  std::span<const RqlOption* const> options;

  void refuse_unknown(const yaml::Node& given) const;

  /// A value for each option: that among `given`, else that among `earlier`, else its default. `mention` is where the
  /// plugin was asked for. Whatever else is given is ignored.
  host::Options read(const yaml::Node& given, const Place& mention, host::Options earlier = {}) const;
};

} // namespace rql::pipeline
