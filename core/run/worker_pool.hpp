// The threads of a run. Each takes the next share of time, computes it and shows it to the sinks; none is in charge.
#pragma once

#include <algorithm>
#include <deque>

#include "core/run/sinks.hpp"
#include "core/run/worker.hpp"

namespace rql::run {

class WorkerPool {
public:
  WorkerPool(Computation& computation, Sinks& sinks, const Options& options, const Control& control)
      : computation_(computation), sinks_(sinks), options_(options), control_(control) {}

  /// Works until the scheduler hands out no more. If shares fail, throws what the earliest did, which is what one
  /// thread would have met. Threads last only for the call, but their evaluators are kept for the next.
  void work();
  /// Does one share unit on this thread, if the scheduler has one. With a time, it goes no further and never waits.
  bool step(const std::optional<Fraction>& until);
  /// Ends the live sources, and hands over all that their records complete.
  void drain();

  /// Whether a stop made threads abandon shares that they had begun.
  bool left_gaps() const { return left_gaps_ || std::ranges::any_of(workers_, &Worker::gave_up); }
  /// The streams in which arithmetic has overflowed, ascending.
  std::vector<engine::StreamId> overflowed() const;

private:
  class Round;

  /// Each thread has its own.
  Worker& worker(std::size_t thread);

  Computation& computation_;
  Sinks& sinks_;
  const Options& options_;
  const Control& control_;
  std::deque<Worker> workers_;
  /// Where the first call began.
  std::optional<Fraction> start_;
  bool has_failed_ = false;
  std::atomic<bool> left_gaps_ = false;
};

} // namespace rql::run
