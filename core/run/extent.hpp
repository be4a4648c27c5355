// How far a run can go. Limits and the lengths of sources come to light only as it advances.
#pragma once

#include "core/run/sources.hpp"
#include "core/run/targets.hpp"
#include "core/run/ticks.hpp"

namespace rql::run {

class Extent {
public:
  /// By stream: the index at which each ends, as far as is known.
  using Ends = std::shared_ptr<const std::vector<std::int64_t>>;

  Extent(const plan::Plan& plan, const Options& options, const std::vector<Target>& targets, Sources& sources,
         const engine::Program& program);

  const Ticks& ticks() const { return ticks_; }
  const Ends& ends() const { return ends_; }
  /// Where each ends for good, so with no end to the sources that the caller may yet add to.
  const Ends& final_ends() const { return final_ends_; }
  /// The time at which the run ends, once that is known.
  const std::optional<Fraction>& stop() const { return stop_; }
  /// The same in seconds, or a guess at it, or 0.
  double likely_stop() const;
  /// The sources that move along with the run.
  const std::vector<Sources::Entry*>& followed() const { return followed_; }

  /// Moves the sources that are not live towards a time, and gives that, or the end of the run if it is earlier.
  Fraction foresee(Fraction time);

  struct Reach {
    /// The last tick that can run with the records that the source has.
    Fraction time;
    bool is_short = false;
    bool has_ended = false;
  };
  /// Moves one source as far towards a time as it goes without waiting.
  Reach reach(Sources::Entry& entry, const Fraction& time);

  /// Makes ticks of the multiples of one more interval. They do not count towards a limit.
  void add_ticks(const Fraction& interval) { ticks_.add(interval); }
  /// Ends the run at this time, if not before.
  void stop_at(const Fraction& time);
  /// Makes the sources end at this time as files do, if not before. So the streams still get their last records.
  void end_input_at(const Fraction& time) { end_of_input_ = std::min(time, end_of_input_.value_or(time)); }
  /// Forgets where the sources ended that the caller may have added to since, and notes if it will add no more.
  void reopen(bool is_last);

private:
  void follow_sources();
  Reach move(Sources::Entry& entry, const Fraction& time);
  void note_length(const Sources::Entry& entry, std::int64_t length, bool live);
  void update_ends();
  Fraction within_stop(const Fraction& time) const { return stop_ ? std::min(time, *stop_) : time; }

  const plan::Plan& plan_;
  Ending ending_;
  const std::vector<Target>& targets_;
  Sources& sources_;
  const engine::Program& program_;
  Ticks ticks_;
  std::optional<TickLimit> tick_limit_;
  /// The limit that was set, and that or the end of the input if it is earlier.
  std::optional<Fraction> limit_;
  std::optional<Fraction> stop_;
  std::optional<Fraction> end_of_input_;
  std::vector<Sources::Entry*> followed_;

  /// These are by stream.
  std::vector<std::int64_t> lengths_;
  std::vector<bool> fed_by_constants_;
  Ends ends_;
  Ends final_ends_;
  bool ends_are_stale_ = false;
  bool sources_may_grow_ = true;
  /// Whether some target goes on for as long as any other stream does.
  bool awaits_last_stream_ = false;
  /// Whether the run lasts for the streams on standby too, because it is there to be watched.
  bool waits_for_standby_ = false;
};

} // namespace rql::run
