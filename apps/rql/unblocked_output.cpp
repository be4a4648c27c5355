#include "apps/rql/unblocked_output.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace rql::cli {
namespace {

using namespace std::chrono_literals;

/// Lines are dropped past the first size if the reader has taken none for a while, and past the second in any case.
constexpr std::size_t bytes_kept_for_an_idle_reader = std::size_t{64} << 10;
constexpr std::size_t bytes_kept_for_a_slow_reader = std::size_t{4} << 20;
constexpr auto idle_after = 500ms;

/// A pipe that has room takes PIPE_BUF bytes without waiting, but a terminal may not. Standard output is shared with
/// other programs, so the terminal is opened again to be told never to wait.
int descriptor_that_never_waits() {
  const char* terminal = ::ttyname(STDOUT_FILENO);
  const int own = terminal != nullptr ? ::open(terminal, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
  return own >= 0 ? own : STDOUT_FILENO;
}

} // namespace

UnblockedOutput::UnblockedOutput(run::Control& control)
    : control_(control), descriptor_(descriptor_that_never_waits()) {
  control.watch(STDOUT_FILENO, 0, [this] { close(); });
}

UnblockedOutput::~UnblockedOutput() {
  if (descriptor_ != STDOUT_FILENO) ::close(descriptor_);
}

void UnblockedOutput::close() {
  is_closed_ = true;
  control_.lose_reader();
}

void UnblockedOutput::write(std::string_view text) {
  drain(0ms);
  const bool is_idle = kept_.size() > bytes_kept_for_an_idle_reader && Clock::now() > last_taken_ + idle_after;
  if (is_idle || kept_.size() > bytes_kept_for_a_slow_reader) {
    dropped_lines_ += std::ranges::count(text, '\n');
    return;
  }
  kept_ += text;
  drain(0ms);
}

std::int64_t UnblockedOutput::finish() {
  drain(control_.is_stopped() ? 200ms : 1000ms);
  return dropped_lines_ + (is_closed_ ? 0 : std::ranges::count(kept_, '\n'));
}

void UnblockedOutput::drain(std::chrono::milliseconds patience) {
  std::string_view rest = kept_;
  pollfd request{descriptor_, POLLOUT, 0};
  while (!rest.empty() && !is_closed_ && ::poll(&request, 1, static_cast<int>(patience.count())) > 0) {
    // Whole lines, so that a reader which is given up on is left with no part of one.
    std::string_view piece = rest.substr(0, PIPE_BUF);
    if (const std::size_t end = piece.rfind('\n'); end != std::string_view::npos) piece = piece.substr(0, end + 1);
    const ssize_t written = ::write(descriptor_, piece.data(), piece.size());
    if (written >= 0) {
      rest.remove_prefix(written);
      last_taken_ = Clock::now();
    } else if (errno == EPIPE || errno == ECONNRESET || (errno == EIO && control_.is_stopped())) {
      close();
    } else if (errno == EAGAIN || errno == EINTR) {
      break;
    } else {
      throw io_error("write to", "standard output");
    }
  }
  kept_.erase(0, kept_.size() - rest.size());
}

} // namespace rql::cli
