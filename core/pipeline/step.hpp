// A pass in its place in a pipeline.
#pragma once

#include <string>
#include <vector>

#include "core/host/pass_run.hpp"
#include "core/pipeline/properties.hpp"

namespace rql::pipeline {

struct Step {
  const RqlPass* pass = nullptr;
  std::string name = {};
  std::string library = {};
  /// The passes whose place this one took. It answers to their names too.
  std::vector<std::string> replaces = {};
  /// The switch that turns it on and off; empty if it has none.
  std::string switch_name = {};
  /// The switches that it reads itself.
  std::vector<std::string> consults = {};
  host::Options options = {};
  bool enabled = true;
  /// Whether several threads may run it at once.
  bool is_reentrant = true;
  /// Whether a manifest forbids turning it off, and the line that does.
  bool required = false;
  Place required_at = {};
  /// Whether an overlay or the command line added it.
  bool inserted = false;
  /// The line of a manifest that put it here, and the one that switched it off. Empty for the command line.
  Place mention = {};
  Place disabled_at = {};

  bool works_on_columns() const;
  bool answers_to(std::string_view wanted) const;
  void require(const Place& line);
  /// Throws the error for a required pass that was to be "disabled" or "removed".
  [[noreturn]] void refuse_to_go(std::string_view how, const Place& wish) const;
  /// Turns what held before this pass into what holds after it.
  void apply_to(Properties& properties) const;
};

using Steps = std::vector<Step>;

/// The position after the first pass that is on and expands definitions, or 0 if there is none.
std::size_t after_definitions(const Steps& steps);

/// The position of the pass with this name. Throws Error(fault), with the nearest spelling, if there is none.
std::size_t position_of(const Steps& steps, std::string_view name, Fault fault, const Place& mention = {});

} // namespace rql::pipeline
