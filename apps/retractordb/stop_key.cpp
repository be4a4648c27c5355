#include "apps/retractordb/stop_key.hpp"

#include <poll.h>
#include <unistd.h>

namespace rql::cli {

StopKey::StopKey(run::Control& control) {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  if (::isatty(STDIN_FILENO) == 0 || (foreground != -1 && foreground != ::getpgrp())) return;

  // The terminal is to hand over each key at once, without showing it.
  ::tcgetattr(STDIN_FILENO, &before_.emplace());
  termios by_key = *before_;
  by_key.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  by_key.c_cc[VMIN] = 1;
  by_key.c_cc[VTIME] = 0;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &by_key);
  control.watch(STDIN_FILENO, POLLIN, [&control] { control.stop(); });
}

StopKey::~StopKey() {
  if (before_) ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &*before_);
}

} // namespace rql::cli
