// Adds up the time that a run spends on each piece of the user's query.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "core/base/source_text.hpp"

namespace rql {

class Profiler {
public:
  /// Nanoseconds, to which any thread may add.
  using Counter = std::atomic<std::int64_t>;

  struct Work {
    /// A verb, such as "read" or "compute".
    std::string_view activity;
    /// What it is done to. If this is empty, it is the expression at the location.
    std::string subject;
    Location location;

    friend bool operator<(const Work& a, const Work& b) {
      return std::tie(a.location.offset, a.location.size, a.activity, a.subject) <
             std::tie(b.location.offset, b.location.size, b.activity, b.subject);
    }
  };

  /// Equal work has one counter, which lasts as long as the profiler.
  Counter* counter_for(Work work) {
    const std::lock_guard lock(mutex_);
    return &counters_[std::move(work)];
  }

  /// In the order of the text. Only for when no run is being opened.
  const std::map<Work, Counter>& counters() const { return counters_; }

private:
  std::mutex mutex_;
  std::map<Work, Counter> counters_;
};

/// Adds its own lifetime to a counter. Without one it does not even read the clock.
class Stopwatch {
public:
  explicit Stopwatch(Profiler::Counter* counter) : Stopwatch(counter, 1) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    if (counter_ == nullptr) return;
    const std::chrono::nanoseconds spent = std::chrono::steady_clock::now() - started_;
    counter_->fetch_add(sign_ * spent.count(), std::memory_order_relaxed);
  }

  /// Takes its own lifetime off the counter again.
  Stopwatch paused() const { return {counter_, -1}; }

private:
  Stopwatch(Profiler::Counter* counter, int sign) : counter_(counter), sign_(sign) {
    if (counter_ != nullptr) started_ = std::chrono::steady_clock::now();
  }

  Profiler::Counter* counter_;
  int sign_;
  std::chrono::steady_clock::time_point started_;
};

} // namespace rql
