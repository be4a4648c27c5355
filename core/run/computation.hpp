// A plan that is ready to run: its sources open, its program lowered, and its time waiting to be handed out.
#pragma once

#include "core/pipeline/deployment.hpp"
#include "core/run/scheduler.hpp"
#include "core/run/sink.hpp"
#include "core/run/whole_results.hpp"

namespace rql::run {

struct Computation {
  /// Keeps references to all its arguments but the subscriptions.
  Computation(const plan::Plan& compiled, const pipeline::Deployment& deployment, const Options& options,
              std::span<const Subscription> subscriptions, const Report& report, Control& control);

  /// Of a stream that some sink subscribes to.
  const Target& target(plan::NodeId stream) const { return *find_target(targets, plan.position(stream)); }
  /// One for each of a sink's subscriptions, in their order.
  std::vector<const Target*> targets_of(const Sink& sink) const;

  /// Narrows the targets and the schedule to the part of a run that lasts until about `end`. The last part takes the
  /// rest.
  void narrow(Part part, const Fraction& end);

  /// Goes on from an end that came only because the caller had supplied no more. Streams end at different times, so it
  /// notes how far each has come, and goes back to the time of the earliest record that is now complete.
  void reopen(bool is_last);

  /// For each stream that is handed over and has left an unfinished block of EVERY at its end, the records in that
  /// block.
  std::vector<Summary::Count> left_over() const;

  /// By stream: the records of each source that those handed over so far have needed.
  std::vector<engine::Range> records_used() const;

  const plan::Plan& plan;
  std::vector<Target> targets;
  Sources sources;
  /// The plan that the engine is given, if lining up the sources has moved some origins.
  std::optional<plan::Plan> lined_up;
  WholeResults whole_results;
  engine::Program program;
  Extent extent;
  LiveInput live_input;
  Scheduler scheduler;
  /// The time that suits one evaluation.
  Fraction share_unit;
};

} // namespace rql::run
