// The clock of a paced run. Every deadline is worked out exactly from the start, so no error builds up.
#pragma once

#include <rql/fraction.hpp>

#include "core/run/control.hpp"

namespace rql::run {

class Pacer {
public:
  /// Ticks that are closer than this run together, because waking costs more than computing one.
  static constexpr std::chrono::microseconds least_sleep{800};

  /// Stream time 0 is now.
  explicit Pacer(Control& control) : control_(control) {}

  Fraction now() const { return {(Clock::now() - start_).count(), std::nano::den}; }

  Control::Clock::time_point moment_of(const Fraction& time) const {
    const auto due = static_cast<std::int64_t>(std::min(time * std::nano::den, Fraction(century)).ceil());
    return start_ + std::chrono::nanoseconds(due);
  }

  /// Returns at once if the time has passed, and early if the run is stopped or paused.
  void sleep_until(const Fraction& time) {
    if (now() >= time) return;
    const Clock::time_point deadline = std::max(moment_of(time), woken_ + least_sleep);
    while (!control_.must_return() && (woken_ = Clock::now()) < deadline) control_.wait(-1, deadline);
  }

private:
  using Clock = Control::Clock;
  static_assert(std::is_same_v<Clock::period, std::nano>);

  static constexpr std::int64_t century = std::int64_t{100} * 366 * 24 * 3600 * std::nano::den;

  Control& control_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point woken_ = start_;
};

} // namespace rql::run
