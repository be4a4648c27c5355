// Everything that the manifests and the command line add up to: passes in order, functions, readers and switches.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/pipeline/step.hpp"
#include "core/syntax/imports.hpp"

namespace rql::host {
class Readers;
class Writers;
} // namespace rql::host

namespace rql::pipeline {

class Libraries;

struct Choices {
  /// Paths of manifests or names of bundles, which apply in order. With none, RQL_PIPELINE, or else the default.
  std::vector<std::string> manifests = {};
  /// Libraries to load besides the manifests'. What they hold stands in for what is deployed under its name.
  std::vector<std::string> plugins = {};
  /// Passes and switches to turn off, and to turn on.
  std::vector<std::string> disabled = {};
  std::vector<std::string> enabled = {};
  /// Whether a warning fails a compilation.
  bool warnings_are_errors = false;

  bool operator==(const Choices&) const = default;
};

/// Cheap to copy. The order of its passes is always one that satisfies their needs.
class Deployment {
public:
  /// Throws Error(Fault::configuration).
  explicit Deployment(const Choices& choices = {});
  /// One without a manifest or a plugin, for a plan that only passes records on.
  static Deployment empty();

  /// The paths of the manifests that were read.
  const std::vector<std::string>& manifests() const { return manifests_; }

  /// Those that work on streams, those that work on columns, and both. Each list has those that are switched off too.
  const Steps& passes() const { return stream_passes_; }
  const Steps& column_passes() const { return column_passes_; }
  const Steps& all_passes() const { return passes_; }
  const host::Switches& switches() const { return switches_; }
  const host::Functions& functions() const { return *functions_; }
  const host::Readers& readers() const { return *readers_; }
  const host::Writers& writers() const { return *writers_; }
  const Libraries& libraries() const { return *libraries_; }
  /// The libraries of definitions that its manifests list, and any file.
  const syntax::Importable& importable() const { return importable_; }
  bool warnings_are_errors() const { return warnings_are_errors_; }

  /// Whether its manifests and its own libraries are still as they were when it was made.
  bool is_current() const;

  /// The passes that are on, not required and not needed by another; then the switches that are on and belong to no one
  /// pass.
  std::vector<std::string> optional_parts() const;

  /// The same with more passes or switches off. Throws Error(Fault::configuration) if another pass needs one.
  Deployment without(const std::vector<std::string>& parts) const;

private:
  struct Empty {};
  explicit Deployment(Empty);

  void turn(const std::string& part, bool on);
  void settle_passes(const Steps& removed = {});

  std::vector<std::string> manifests_;
  std::shared_ptr<const std::vector<std::string>> manifest_texts_;
  bool warnings_are_errors_;
  Steps passes_;
  Steps stream_passes_;
  Steps column_passes_;
  host::Switches switches_;
  std::shared_ptr<const host::Functions> functions_;
  std::shared_ptr<const host::Readers> readers_;
  std::shared_ptr<const host::Writers> writers_;
  std::shared_ptr<const Libraries> libraries_;
  syntax::Importable importable_ = {.files = true};
};

/// For a process that compiles often: gives a deployment that it made before, if it is still current.
std::shared_ptr<const Deployment> shared_deployment(const Choices& choices);

} // namespace rql::pipeline
