// Everything that a run does about live sources besides decoding them: how far each lets time go, waiting, deadlines,
// and warning of trouble.
#pragma once

#include <vector>

#include "core/run/extent.hpp"
#include "core/run/pacer.hpp"

namespace rql::run {

class LiveInput {
public:
  /// Tells a sender that is too fast from one that sends in bursts, by the least backlog in each window of time.
  struct Backlog {
    Fraction next_look = 0;
    double window_end = 0;
    std::optional<double> least_now = {};
    std::optional<double> least_ever = {};
    double least_before = 0;
    int windows_behind = 0;
    bool is_reported = false;
  };

  /// Since when the run has been waiting for the record with this index.
  struct Silence {
    std::int64_t awaited = -1;
    Control::Clock::time_point since = {};
    bool is_reported = false;
  };

  struct Followed {
    Sources::Entry* entry;
    input::Live* source;
    Place place;
    /// Only a DEVICE may have one.
    std::optional<Fraction> timeout = {};

    // reach() sets these three.
    /// The source has its records up to this time.
    Fraction time = 0;
    /// Whether that is less than was asked for.
    bool is_short = false;
    bool has_ended = false;
    Backlog backlog = {};
    Silence silence = {};
  };

  /// Starts reading the sources. Keeps references to all its arguments.
  LiveInput(const plan::Plan& plan, Extent& extent, const Options& options, const Report& report, Control& control);

  const std::vector<Followed>& sources() const { return followed_; }

  /// Waits for writers before time 0, as far as the options ask for that.
  void await_writers();

  /// Takes a source's records up to a time, as far as they have come. For a DEVICE, those whose deadlines have passed
  /// are NULL.
  void reach(std::size_t source, const Fraction& time, const Pacer* pacer);

  /// Waits until a source that was short may have more, or for a deadline. It may return sooner. The streams that are
  /// furthest have come to `now`.
  void await(const Fraction& now, const Pacer* pacer, std::optional<Control::Clock::time_point> deadline);
  /// Warns of a source that has been silent for long while others have come to `now`.
  void check_silence(const Fraction& now);
  /// Warns if a paced run, which has come to `now`, is falling behind one of its sources.
  void check_pace(const Fraction& now, const Pacer& pacer);

private:
  void start(Followed& each, const plan::Plan& plan);
  void look_at_backlog(Followed& each, double records, double seconds);

  Extent& extent_;
  const Options& options_;
  const Report& report_;
  Control& control_;
  std::vector<Followed> followed_;
};

} // namespace rql::run
