#include "apps/common/standard_output.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>

#include <poll.h>
#include <unistd.h>

#include "apps/common/stop_signals.hpp"

namespace rql::cli {
namespace {

bool output_soon_has_room() {
  constexpr int patience_milliseconds = 200;
  pollfd request{STDOUT_FILENO, POLLOUT, 0};
  return ::poll(&request, 1, patience_milliseconds) > 0;
}

} // namespace

StandardOutput::StandardOutput(run::Control& control) : control_(control) {
  control.watch(STDOUT_FILENO, 0, [this] { close(); });
}

void StandardOutput::close() {
  is_closed_ = true;
  control_.lose_reader();
}

void StandardOutput::write(std::string_view text) {
  while (!text.empty() && !is_closed_) {
    const StopSignals::BlockingCall blocking;
    const bool hurried = control_.is_stopped();
    if (hurried && !output_soon_has_room()) return close();
    const std::size_t most = hurried ? std::min<std::size_t>(text.size(), PIPE_BUF) : text.size();
    if (const ssize_t written = ::write(STDOUT_FILENO, text.data(), most); written >= 0)
      text.remove_prefix(written);
    else if (errno == EPIPE || errno == ECONNRESET || (errno == EIO && control_.is_stopped()))
      close();
    else if (errno == EAGAIN)
      output_soon_has_room();
    else if (errno != EINTR)
      throw io_error("write to", "standard output");
  }
}

} // namespace rql::cli
