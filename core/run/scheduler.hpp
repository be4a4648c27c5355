// Cuts a run into stretches of time, and hands each out once its time has come and its input is there.
#pragma once

#include <mutex>

#include "core/run/live_input.hpp"

namespace rql::run {

/// The records that are emitted after one time and no later than another.
struct Stretch {
  Fraction from;
  /// Nothing is emitted between `from` and this.
  Fraction quiet_until;
  Fraction to;
  /// As in Extent.
  Extent::Ends ends;
  Extent::Ends final_ends;
};

/// One thread uses it at a time.
class Scheduler {
public:
  Scheduler(Extent& extent, LiveInput& live, const std::vector<Target>& targets, const engine::Program& program,
            const Options& options, Control& control);

  /// Goes on from another time. Only while no stretch is being computed.
  void skip_to(const Fraction& time) { now_ = time; }
  const Fraction& now() const { return now_; }
  bool is_finished() const { return extent_.stop() && now_ >= *extent_.stop(); }

  /// Whether one evaluator must go through all of time in order: because the plan has recurrences, or because its
  /// aggregates should take their input as it comes.
  bool is_in_order() const { return is_in_order_; }
  /// In order, that evaluator tells the oldest record of each source that it may still read. Any thread may call this.
  void note_oldest_needed(std::vector<std::int64_t> oldest);

  /// Makes ticks of the multiples of an interval, and ends a stretch at each of them that the run would sleep through.
  void wake_every(const Fraction& interval);

  /// A time later by about this length, in terms that stay small however often it is done.
  Fraction after(const Fraction& time, const Fraction& length) const;

  /// Waits for a FIFO's first writer and starts the clock, unless that is done. Gives false if a stop or a pause came.
  bool start();
  /// The next stretch, of about this length or less. There is none at the end, or after a stop or a pause.
  /// With `until` it goes no further than that, ignores the clock, and gives none rather than wait for input.
  std::optional<Stretch> next(const Fraction& length, const std::optional<Fraction>& until = {});
  /// Lets the sources forget what only records emitted by this time have needed.
  void release(const Fraction& time);

private:
  /// The first time after now at which a target emits a record or a live source is due.
  std::optional<Fraction> next_event() const;
  Fraction await_due(const Fraction& length);
  std::vector<std::int64_t> oldest_needed(const Fraction& time);

  Extent& extent_;
  LiveInput& live_;
  const std::vector<Target>& targets_;
  const engine::Program& program_;
  const Options& options_;
  Control& control_;
  const bool is_in_order_;
  std::mutex noting_;
  std::vector<std::int64_t> noted_oldest_;
  std::vector<Fraction> waking_intervals_;
  bool started_ = false;
  std::optional<Pacer> pacer_;
  Fraction now_;
};

} // namespace rql::run
