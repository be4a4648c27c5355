// Ending a run by pressing a key.
#pragma once

#include <optional>

#include <termios.h>

#include "core/run/control.hpp"

namespace rql::cli {

/// While one exists, any key stops a run, if standard input is the terminal of a job in the foreground.
class StopKey {
public:
  explicit StopKey(run::Control& control);
  StopKey(const StopKey&) = delete;
  StopKey& operator=(const StopKey&) = delete;
  ~StopKey();

private:
  /// The terminal's mode, if it was changed.
  std::optional<termios> before_;
};

} // namespace rql::cli
