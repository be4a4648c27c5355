// How a run is stopped or paused from outside, and every wait that this must be able to cut short.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <span>

#include "core/base/wake_up.hpp"

namespace rql::run {

class Control {
public:
  using Clock = std::chrono::steady_clock;

  // Any thread may call these three, and so may a signal handler.

  /// Ends the run at the user's wish.
  void stop();
  /// Ends the run because nobody reads what it prints, unless it has results to store.
  void lose_reader();
  /// Makes Run::proceed() return between two ticks.
  void pause();

  /// Has the run keep an eye on a descriptor, and call `on_event` the first time that poll() reports anything for it.
  /// Only before the run starts.
  void watch(int descriptor, short events, std::function<void()> on_event);

  // The rest is for the run itself.

  bool is_stopped() const { return stopped_; }
  /// Lets the run go on after lose_reader().
  void outlive_reader() { outlives_reader_ = true; }
  /// Whether the run should end now.
  bool must_end();
  /// Whether it should end or pause.
  bool must_return() { return must_end() || paused_; }
  void resume() { paused_ = false; }

  /// Waits for data or its end on one of the descriptors, or for the deadline, or until must_return(). It may return
  /// sooner. A descriptor of -1 is ignored.
  void wait(std::span<const int> descriptors, std::optional<Clock::time_point> deadline);
  void wait(int descriptor, std::optional<Clock::time_point> deadline) { wait({&descriptor, 1}, deadline); }

private:
  struct Watch {
    int descriptor;
    short events;
    std::function<void()> on_event;
    std::atomic<bool> has_fired = false;

    void fire();
  };

  void raise(std::atomic<bool>& flag) const;

  /// Becomes readable when a flag is raised, so that one which comes just before a wait still ends it.
  WakeUp wake_up_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> reader_lost_ = false;
  std::atomic<bool> outlives_reader_ = false;
  std::atomic<bool> paused_ = false;
  std::deque<Watch> watches_;
};

} // namespace rql::run
