// Loads what manifests and --plugin name, and puts each thing in its place.
#pragma once

#include <memory>

#include "core/host/functions.hpp"
#include "core/host/readers.hpp"
#include "core/host/writers.hpp"
#include "core/pipeline/libraries.hpp"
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

  /// The tables of the readers and the writers that were added and not removed.
  host::Readers readers() const;
  host::Writers writers() const;

  Steps passes;
  /// The passes that a manifest removed, for explaining what is missing without them.
  Steps removed;
  host::Switches switches;
  host::Functions functions;
  std::shared_ptr<Libraries> libraries = std::make_shared<Libraries>();

private:
  /// A reader or a writer. Who gets an extension is settled only once all of them are known.
  template <class Format>
  struct Offer {
    Format format;
    FormatEntry entry;
  };

  Step load_pass(const PassEntry& entry, const Step* succeeded = nullptr);
  void settle_name(Step& added, const Step* succeeded);
  void insert(const PassEntry& entry);
  void replace(const Word& name, const PassEntry& entry);
  void add_functions(const FunctionEntry& entry);
  void add_source(const FormatEntry& entry);
  void add_writer(const FormatEntry& entry);
  void remove(const Removal& removal);
  bool remove_pass(const Word& name);
  void set_options(const Word& name, const yaml::Node& given);
  void set_switch(const Word& name, bool on);
  [[noreturn]] void refuse_unknown(const Word& name, std::string_view what) const;

  std::vector<Offer<host::Reader>> readers_;
  std::vector<Offer<host::Writer>> writers_;
  /// For each pass, the last one that was put after it, so that several keep the order in which they were given.
  std::map<std::string, std::string> last_put_after_;
};

} // namespace rql::pipeline
