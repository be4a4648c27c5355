// A run connects the sources of a compiled plan to sinks.
#pragma once

#include "core/run/worker_pool.hpp"

namespace rql::run {

/// One thread drives it at a time; others stop or pause it through its Control. It touches nothing that belongs to the
/// process, such as signals or standard streams. Every member may throw Error, and the run is then of no further use.
class Run {
public:
  /// Opens the sources and the sinks. The plan, the deployment, the control and the options' sinks must outlive it.
  Run(const plan::Plan& plan, const pipeline::Deployment& deployment, Options options, Report report, Control& control);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// The sinks have had every record that is emitted up to this time.
  const Fraction& now() const { return computation_.scheduler.now(); }
  bool is_finished() const { return computation_.scheduler.is_finished(); }
  /// The streams in which arithmetic has overflowed to NULL so far.
  std::vector<std::string> overflowed() const;
  Computation& computation() { return computation_; }
  /// Its number under ROTATION.
  std::optional<std::int64_t> archive_number() const { return sinks_.archive_number(); }

  /// Goes on, with the threads and the pace that the options ask for. The clock starts at the first call.
  /// Gives true once the run is finished or stopped, and false if it was paused.
  bool proceed();

  /// Computes one share unit on this thread. Gives false if the run is finished, stopped or paused.
  bool step();

  /// Goes as far towards a time as the sources allow, on this thread, and waits for neither input nor the clock.
  void advance_to(const Fraction& time);

  /// For sources that the caller goes on adding to: hands over every record that their present records complete,
  /// whatever its time. Only with Ending::input.
  /// If it `is_last`, their ends are final, and the records that look ahead to them are computed too.
  void catch_up(bool is_last = false);

  /// Between calls, adds a sink that gets the records emitted after now(). Unless Options::standby is set, it can have
  /// only streams that the first sinks subscribed to. Throws Error(Fault::plan) for another, and changes nothing.
  void attach(Sink& sink);

  /// Ends the live sources as files end, and commits the sinks. If a run that could be repeated was stopped, it commits
  /// nothing, and throws Error unless Options::stopping_is_normal.
  /// A paced run may leave the records that are not yet due to the next run, if that reads its live sources alike.
  Summary finish(bool leaves_undue_records = false);

  /// Call this from the handler of an error that ended the run, even in finish(). The sinks keep what cannot be
  /// computed again, and the error is thrown again with a note of what was kept.
  [[noreturn]] void rethrow(const Error& error);

private:
  std::vector<Summary::Count> wrapped_sources() const;

  const plan::Plan& plan_;
  const Options options_;
  const Report report_;
  Control& control_;
  Sinks sinks_;
  Computation computation_;
  WorkerPool pool_;
};

/// A run from start to end.
Summary run(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
            const Report& report, Control& control);

/// The same, if nothing is to stop it.
Summary run(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
            const Report& report);

} // namespace rql::run
