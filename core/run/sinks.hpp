// All the sinks of a run, and the order in which they are served.
#pragma once

#include <optional>

#include "core/run/actions.hpp"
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
  void open(const Computation& computation);
  void add(Sink& sink) { sinks_.push_back(&sink); }
  void remove(Sink& sink) { std::erase(sinks_, &sink); }

  /// Null if the run stores nothing.
  const StorageSink* storage() const { return storage_ ? &*storage_ : nullptr; }
  bool runs_commands() const { return actions_ && actions_->runs_commands(); }
  bool needs_order() const;

  void prepare(const Results& results, Drafts& drafts);
  void take(const Results& results, Drafts& drafts);
  void commit(Summary& summary);

private:
  std::optional<StorageSink> storage_;
  std::optional<ActionSink> actions_;
  /// Storage is the first to get records, so that they are safe before anyone hears of them. It is the last to open and
  /// to commit, so that it replaces nothing if another sink fails to.
  std::vector<Sink*> sinks_;
};

} // namespace rql::run
