// Loads what manifests and the user name, and puts each thing in its place.
#pragma once

#include <memory>
#include <set>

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
  /// Lays each manifest over those before it.
  explicit Assembly(const std::vector<Manifest>& manifests);

  /// Adds all that a library holds. Each thing takes the place of what the manifests deployed under its name; any other
  /// pass goes to the place that it declares.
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

  void apply(const Manifest& manifest);
  void set_column_passes(const std::vector<PassEntry>& entries);
  const host::Library& load(const LibraryEntry& entry, std::string_view kind, const yaml::Node& options);
  void add_the_rest(const LibraryEntry& entry, const yaml::Node& options, bool replace);

  Step make_step(const RqlPass& pass, const PassEntry& entry, const Step* succeeded = nullptr,
                 host::Options earlier = {});
  void settle_name(Step& added, const Step* succeeded);
  std::size_t place_for(const Step& step, const PassEntry& entry);
  void insert(const RqlPass& pass, const PassEntry& entry);
  void replace(const Word& name, const PassEntry& entry);
  void succeed(Step& old, const RqlPass& pass, const PassEntry& entry, host::Options earlier = {});

  void add_functions(const FunctionEntry& entry);
  void promise_functions(const FunctionEntry& entry);
  void add_sources(const FormatEntry& entry);
  void add_writers(const FormatEntry& entry);

  void remove(const Removal& removal);
  bool remove_pass(const Word& name);
  void set_options(const Word& name, const yaml::Node& given);
  void set_switch(const Word& name, bool on);
  void turn_all_switches_off(const Place& wish);
  [[noreturn]] void refuse_unknown(const Word& name, std::string_view what) const;

  std::vector<Offer<host::Reader>> readers_;
  std::vector<Offer<host::Writer>> writers_;
  /// For each pass, the last one that was put after it, so that several keep the order in which they were given.
  std::map<std::string, std::string> last_put_after_;
  /// For each removed pass, the one that stood before it, or nothing if it was the first.
  std::map<std::string, std::string> stood_after_;
  /// The kinds of plugin, with their libraries, that some entry lists or that have come along with another kind.
  std::set<std::pair<std::string_view, std::string>> spoken_for_;
  /// How a switch starts out when an entry creates it.
  bool new_switches_are_on_ = true;
  /// The libraries that add_plugin() was given.
  std::set<std::string> extras_;
};

} // namespace rql::pipeline
