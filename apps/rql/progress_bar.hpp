// A line on the terminal that shows how far a long run has come.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>

namespace rql::cli {

class ProgressBar {
public:
  ~ProgressBar() { clear(); }

  /// Whether standard error is a terminal that can redraw a line, and that printed records do not also go to.
  static bool is_possible(bool printing);

  /// Draws nothing in a run's first moments, and then a few times a second.
  void show(double stream_seconds, std::optional<double> share);
  /// Makes room for a message.
  void clear();

private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::milliseconds(500);
  bool shown_ = false;
};

} // namespace rql::cli
