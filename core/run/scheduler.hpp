// Cuts a run into shares of time, and hands each out once its time has come and its input is there.
//
// Streams that share no live source do not wait for each other. A timeline is the targets that depend on the same live
// sources, and it has a time of its own, which goes as far as the slowest of those sources allows. With `x` made from
// `a`, `y` from `b` and `z` from both, there are three timelines. Each live source has a timeline to itself even if no
// target is in it, so that it is always taken as it comes. A timeline that has no live source to wait for keeps up with
// the one that is furthest. A run without live sources has one timeline.
#pragma once

#include <mutex>

#include "core/run/live_input.hpp"

namespace rql::run {

/// The records that are emitted after one time and no later than another.
struct Share {
  Fraction from;
  /// Nothing is emitted between `from` and this.
  Fraction quiet_until;
  Fraction to;
  /// As in Extent.
  Extent::Ends ends;
  Extent::Ends final_ends;

  struct Span {
    Fraction from;
    Fraction to;
  };
  /// If the run has several timelines, the part that each takes. `from` and `to` are then those of whichever is
  /// furthest.
  std::vector<Span> timelines = {};

  Span span_of(const Target& target) const { return timelines.empty() ? Span{from, to} : timelines[target.timeline]; }
};

struct Timeline {
  /// Positions in LiveInput::sources().
  std::vector<std::size_t> sources;
  std::vector<const Target*> targets = {};
  /// Its targets' records have been handed out up to this time.
  Fraction time = 0;
};

/// One thread uses it at a time.
class Scheduler {
public:
  Scheduler(const plan::Plan& plan, Extent& extent, LiveInput& live, std::vector<Target>& targets,
            const engine::Program& program, const Options& options, Control& control);

  /// Goes on from another time. Only while no share is being computed.
  void skip_to(const Fraction& time);
  /// The time of the timeline that is furthest, and that of a target's own.
  const Fraction& now() const { return now_; }
  const Fraction& time_of(const Target& target) const { return timelines_[target.timeline].time; }
  /// That of the timeline in which a live source, by its position in LiveInput::sources(), goes by itself.
  const Fraction& time_of_source(std::size_t source) const {
    return timelines_[std::min(source, timelines_.size() - 1)].time;
  }
  /// The index below which a target's records have been handed out.
  std::int64_t emitted_end(const Target& target) const {
    return std::min(target.emitted_by(time_of(target)), (*extent_.ends())[target.stream]);
  }
  const std::vector<Timeline>& timelines() const { return timelines_; }
  bool is_paced() const { return options_.paced; }
  bool is_finished() const;

  /// Whether one evaluator must go through all of time in order: because the plan has recurrences, or because its
  /// aggregates should take their input as it comes.
  bool is_in_order() const { return is_in_order_; }
  /// In order, that evaluator tells the oldest record of each source that it may still read. Any thread may call this.
  void note_oldest_needed(std::vector<std::int64_t> oldest);

  /// Makes ticks of the multiples of an interval, and ends a share at each of them that the run would sleep through.
  void wake_every(const Fraction& interval);

  /// A time later by about this length, in terms that stay small however often it is done.
  Fraction after(const Fraction& time, const Fraction& length) const;

  /// Waits for a FIFO's first writer and starts the clock, unless that is done. Gives false if a stop or a pause came.
  bool start();
  /// The next share, of about this length or less. There is none at the end, or after a stop or a pause.
  /// With `until` it goes no further than that, ignores the clock, and gives none rather than wait for input.
  std::optional<Share> next(const Fraction& length, const std::optional<Fraction>& until = {});
  /// Lets the sources forget what only records emitted by this time have needed.
  void release(const Fraction& time);

  /// Whether a stop should be followed by end_input(), because there is input that cannot be read again.
  bool outlasts_stop() const { return !options_.stops_at_tick && !live_.sources().empty(); }
  /// Ends each live source after what it has received. From then on next() hands out what those records complete, and
  /// heeds neither the clock nor a stop.
  void end_input();

private:
  /// Moves the sources towards a time, and the timelines that are furthest behind as far as they can then go.
  std::optional<Share> advance(Fraction aim, const Fraction& length, const Pacer* clock);
  /// How far a live source may be read: not so far that it would keep too much for a timeline that is held up.
  Fraction lead_limit(std::size_t source, const Fraction& aim) const;
  /// The time that timelines follow if they have no live source to wait for.
  Fraction horizon(const Fraction& aim, bool is_paced) const;
  Fraction limit_of(const Timeline& timeline, const Fraction& horizon) const;
  /// Whether a timeline has records still to hand out, as far as is known.
  bool is_owing(const Timeline& timeline) const;
  void await_input(const Fraction& aim, const Pacer* clock);

  /// The first time after now at which a target emits a record or a live source is due.
  std::optional<Fraction> next_event() const;
  /// The time that is due, if need be once there is an event at it.
  Fraction due_time(const Fraction& length, bool sleeps);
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
  bool has_ended_input_ = false;
  std::vector<Timeline> timelines_;
  Fraction now_;
};

} // namespace rql::run
