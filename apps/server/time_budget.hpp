// The processor time that an addition may take in a live run, where others wait for their turn: a second for each
// second of its records, and a reserve that it can win back.
#pragma once

#include <optional>

#include "apps/server/ipc/limits.hpp"

namespace rql::server {

class TimeBudget {
public:
  /// Starts the clock, for the work up to this time of the run.
  void open(double stream_seconds);
  /// Throws Error(Fault::run) if the clock is running and the budget is spent.
  void check() const;
  void close();

private:
  double reserve_ = ipc::limits::delay_by_addition.count();
  std::optional<double> stream_seconds_;
  /// By the thread's own clock, so that a busy machine does not count against it.
  std::optional<double> deadline_;
};

} // namespace rql::server
