// Everything that a run does about live sources besides reading them: waiting, deadlines, and warning of trouble.
#pragma once

#include <vector>

#include "core/run/extent.hpp"
#include "core/run/pacer.hpp"

namespace rql::run {

class LiveInput {
public:
  /// Keeps references to all its arguments.
  LiveInput(const plan::Plan& plan, Extent& extent, const Options& options, const Report& report, Control& control);

  /// Waits until each source has had a writer, as far as the options ask for that.
  void await_writers();

  /// Has each DEVICE take its records up to a time, with NULL for those whose deadlines have passed. Doing this for all
  /// of them before waiting for one is what makes them wait at the same time.
  void apply_deadlines(const Fraction& time, const Pacer* pacer);

  /// Throws the fault, if any, that keeps the source with this descriptor from going on.
  void raise_fault(int descriptor);
  /// Waits for more from that source, or for a deadline. The run has come to `now`. It may return sooner.
  void await(int descriptor, const Fraction& now, const Pacer* pacer);

  /// Warns if a paced run, which has come to `now`, is falling behind one of its sources.
  void check_pace(const Fraction& now, const Pacer& pacer);

private:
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

  struct Followed {
    const Sources::Entry* entry;
    input::Live* source;
    Place place;
    /// Only a DEVICE may have one.
    std::optional<Fraction> timeout = {};
    /// Since when the run has been waiting for the record with this index.
    std::int64_t awaited = -1;
    Control::Clock::time_point awaited_since = {};
    bool silence_is_reported = false;
    Backlog backlog = {};
  };

  Followed& with_descriptor(int descriptor);
  void wait_for(Followed& silent, const Fraction& now, std::optional<Control::Clock::time_point> deadline);
  bool holds_up_another(const Followed& silent, const Fraction& now) const;
  void look_at_backlog(Followed& each, double records, double seconds);

  Extent& extent_;
  const Options& options_;
  const Report& report_;
  Control& control_;
  std::vector<Followed> followed_;
  /// The clock's time when deadlines were last applied.
  Fraction applied_at_;
};

} // namespace rql::run
