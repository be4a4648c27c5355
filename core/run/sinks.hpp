// All the sinks of a run, and the order in which they are served.
#pragma once

#include <map>
#include <optional>

#include "core/run/actions.hpp"
#include "core/run/disposal.hpp"
#include "core/run/storing.hpp"

namespace rql::run {

class Sinks {
public:
  /// One thread's drafts, one for each sink.
  using Drafts = std::vector<std::any>;

  /// The caller's sinks, and those that store and act if the options ask for storing.
  Sinks(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options, const Report& report,
        Control& control);
  Sinks(const Sinks&) = delete;
  Sinks& operator=(const Sinks&) = delete;

  std::vector<Subscription> subscriptions() const;
  void open(Computation& computation);
  void add(Sink& sink) { sinks_.push_back(&sink); }

  /// The run's number under ROTATION.
  std::optional<std::int64_t> archive_number() const;
  bool runs_commands() const { return actions_ && actions_->runs_commands(); }
  bool needs_order() const;

  void prepare(const Results& results, Drafts& drafts);
  void take(const Results& results, Drafts& drafts);
  bool accept_fragment(bool was_stopped) const;
  void commit(Summary& summary);
  /// Ends a run that has failed, and tells what is kept of it.
  Summary salvage(const Computation& computation);

private:
  void add_counter(const plan::Plan& plan, const Sink& sink, Profiler& profiler);
  Stopwatch timing(const Sink* sink) const;

  std::optional<Disposal> disposal_;
  std::optional<StorageSink> storage_;
  std::optional<ActionSink> actions_;
  /// Records go to the sinks in this order, and they open and commit in reverse. So records are stored before anyone
  /// hears of them, storage replaces nothing if another sink fails, and a source is deleted only once all else is done.
  std::vector<Sink*> sinks_;
  /// Empty unless the run is profiled.
  std::map<const Sink*, Profiler::Counter*> counters_;
};

} // namespace rql::run
