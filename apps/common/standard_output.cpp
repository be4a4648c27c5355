#include "apps/common/standard_output.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>

#include <fcntl.h>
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

using namespace std::chrono_literals;

/// Lines are dropped past the first size if the reader has taken none for a while, and past the second in any case.
constexpr std::size_t bytes_kept_for_an_idle_reader = std::size_t{64} << 10;
constexpr std::size_t bytes_kept_for_a_slow_reader = std::size_t{4} << 20;
constexpr auto idle_after = 500ms;

} // namespace

StandardOutput::StandardOutput(run::Control& control) : control_(control) {
  control.watch(STDOUT_FILENO, 0, [this] { close(); });
}

void StandardOutput::close() {
  is_closed_ = true;
  control_.lose_reader();
}

std::size_t StandardOutput::write_some(int descriptor, std::string_view text) {
  if (const ssize_t written = ::write(descriptor, text.data(), text.size()); written >= 0) return written;
  if (errno == EPIPE || errno == ECONNRESET || (errno == EIO && control_.is_stopped()))
    close();
  else if (errno != EAGAIN && errno != EINTR)
    throw io_error("write to", "standard output");
  return 0;
}

void StandardOutput::write(std::string_view text) {
  while (!text.empty() && !is_closed_) {
    const StopSignals::BlockingCall blocking;
    const bool hurried = control_.is_stopped();
    if (hurried && !output_soon_has_room()) return close();
    const std::size_t written = write_some(STDOUT_FILENO, text.substr(0, hurried ? PIPE_BUF : text.size()));
    if (written == 0 && errno == EAGAIN) output_soon_has_room();
    text.remove_prefix(written);
  }
}

UnblockedOutput::UnblockedOutput(run::Control& control) : StandardOutput(control) {
  if (const char* const name = ::ttyname(STDOUT_FILENO)) terminal_ = storage::File::attempt(name, O_WRONLY | O_NOCTTY);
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
  return dropped_lines_ + (is_closed() ? 0 : std::ranges::count(kept_, '\n'));
}

void UnblockedOutput::drain(std::chrono::milliseconds patience) {
  std::string_view rest = kept_;
  pollfd request{terminal_ ? terminal_.handle() : STDOUT_FILENO, POLLOUT, 0};
  while (!rest.empty() && !is_closed() && ::poll(&request, 1, static_cast<int>(patience.count())) > 0) {
    // Whole lines, so that a reader which is given up on is left with no part of one.
    std::string_view piece = rest.substr(0, PIPE_BUF);
    if (const std::size_t end = piece.rfind('\n'); end != std::string_view::npos) piece = piece.substr(0, end + 1);
    const std::size_t written = write_some(request.fd, piece);
    if (written == 0) break;
    rest.remove_prefix(written);
    last_taken_ = Clock::now();
  }
  kept_.erase(0, kept_.size() - rest.size());
}

} // namespace rql::cli
