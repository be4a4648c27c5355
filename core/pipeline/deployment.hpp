// Everything that the manifests and the command line add up to: passes in order, functions, readers and switches.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/pipeline/step.hpp"

namespace rql::host {
class Readers;
class Writers;
} // namespace rql::host

namespace rql::pipeline {

class Libraries;

struct Choices {
  /// A manifest's path. If empty, that in RQL_PIPELINE; failing that, the default manifest.
  std::string manifest = {};
  /// Libraries to load besides the manifest's.
  std::vector<std::string> plugins = {};
  /// Passes and switches to turn off.
  std::vector<std::string> disabled = {};
};

/// Cheap to copy. The order of its passes is always one that satisfies their needs.
class Deployment {
public:
  /// Throws Error(Fault::configuration).
  explicit Deployment(const Choices& choices = {});

  /// The paths of the manifests that were read.
  const std::vector<std::string>& manifests() const { return manifests_; }

  /// Those that are switched off too.
  const Steps& passes() const { return passes_; }
  const host::Switches& switches() const { return switches_; }
  const host::Functions& functions() const { return *functions_; }
  const host::Readers& readers() const { return *readers_; }
  const host::Writers& writers() const { return *writers_; }
  const Libraries& libraries() const { return *libraries_; }

  /// The passes that are on, not required and not needed by another; then the switches that are on and belong to no one
  /// pass.
  std::vector<std::string> optional_parts() const;

  /// The same with more passes or switches off. Throws Error(Fault::configuration) if another pass needs one.
  Deployment without(const std::vector<std::string>& parts) const;

private:
  void disable(const std::string& part);

  std::vector<std::string> manifests_;
  Steps passes_;
  host::Switches switches_;
  std::shared_ptr<const host::Functions> functions_;
  std::shared_ptr<const host::Readers> readers_;
  std::shared_ptr<const host::Writers> writers_;
  std::shared_ptr<const Libraries> libraries_;
};

} // namespace rql::pipeline
