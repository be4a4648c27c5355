// Where the records of a run go. Storing, printing, rule actions and a caller's arrays are all sinks.
#pragma once

#include <any>
#include <vector>

#include "core/run/summary.hpp"
#include "core/run/targets.hpp"

namespace rql::run {

struct Computation;

/// A run computes only what its sinks subscribe to. It cuts time into shares, and shows each sink the results of
/// every share twice: to prepare() as soon as some thread has them, and to take() in time order. A sink puts as much
/// of its work as it can in the first, because threads do that side by side. Any member may throw Error.
class Sink {
public:
  virtual ~Sink() = default;

  virtual std::vector<Subscription> subscriptions() const = 0;
  /// What it does with those streams, as a profile says it.
  virtual std::string_view activity() const { return "hand over"; }

  /// Comes once the sources are open, and before any results. The computation lasts until after commit().
  virtual void open(const Computation& /*computation*/) {}

  /// Whether take() has anything to do. If no sink's has, it may not be called, and threads never wait for each other.
  virtual bool needs_order() const { return true; }

  /// Any thread, in any order. If the sink needs order, its first results are alone here.
  /// The draft is this thread's own: it carries work on to take(), and is kept for the next results.
  virtual void prepare(const Results& /*results*/, std::any& /*draft*/) {}

  /// One thread at a time, in time order, even for a share without records.
  virtual void take(const Results& /*results*/, std::any& /*draft*/) {}

  /// Asked when the run was stopped or cut short. If any sink would rather keep what it had before, none commits.
  virtual bool accepts_fragment(bool /*was_stopped*/) const { return true; }

  /// The clean end. A sink that is destroyed without it must leave earlier results as they were, if it can.
  virtual void commit(Summary& /*summary*/) {}

  /// The end of a run that has failed on input that cannot be read again. What the sink has taken is all there is.
  virtual void salvage(Summary& /*summary*/) {}
};

} // namespace rql::run
