// Loads what manifests and --plugin name, and puts each thing in its place.
#pragma once

#include "core/host/functions.hpp"
#include "core/host/library.hpp"
#include "core/host/readers.hpp"
#include "core/pipeline/manifest.hpp"
#include "core/pipeline/step.hpp"

namespace rql::pipeline {

/// The order of the passes is not checked here. Errors are Error(Fault::configuration).
class Assembly {
public:
  /// Lays a manifest over what is here already.
  void apply(const Manifest& manifest);

  /// Adds all that a library holds. Its pass goes to the place that it declares.
  void add_plugin(const std::string& path);

  Steps passes;
  host::Switches switches;
  host::Functions functions;
  host::Readers readers;

private:
  Step load_pass(const PassEntry& entry, const Step* succeeded = nullptr);
  void insert(const PassEntry& entry);
  void replace(const Word& name, const PassEntry& entry);
  void add_functions(const FunctionEntry& entry);
  void add_source(const SourceEntry& entry);
  void set_switch(const Word& name, bool on);

  /// For each pass, the last one that was put after it, so that several keep the order in which they were given.
  std::map<std::string, std::string> last_put_after_;
};

} // namespace rql::pipeline
