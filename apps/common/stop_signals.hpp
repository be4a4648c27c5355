// The signals with which a user ends a run.
#pragma once

#include <array>
#include <csignal>

#include "core/run/control.hpp"

namespace rql::cli {

/// While one exists, SIGINT, SIGTERM and SIGHUP stop a run, and SIGPIPE does no harm. There can be only one at a time.
class StopSignals {
public:
  explicit StopSignals(run::Control& control);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// While one exists, a signal is passed on to the thread that made it, since nothing else frees that from a write to
  /// a full pipe.
  struct BlockingCall {
    BlockingCall();
    ~BlockingCall();
  };

private:
  static constexpr std::array numbers{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  std::array<struct sigaction, numbers.size()> before_{};
};

} // namespace rql::cli
