#include "core/run/interrupts.hpp"

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include <poll.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

#include "core/base/diagnostic.hpp"

namespace rql::run {
namespace {

constexpr int patience_milliseconds = 200;

std::atomic<bool> signalled = false;
/// Becomes readable at a signal, so that one which comes just before a wait still ends it.
std::atomic<int> signal_event = -1;
/// The thread that is writing to standard output. Only a signal sent to it can free it from a full pipe.
std::atomic<pid_t> printing_thread = 0;

void on_signal(int number) {
  const int saved = errno;
  signalled = true;
  ::eventfd_write(signal_event, 1);
  if (const pid_t thread = printing_thread; thread != 0 && thread != ::gettid()) ::tgkill(::getpid(), thread, number);
  errno = saved;
}

/// Unlike an ignored signal, a handled one is not passed on to the commands that rules run.
void on_broken_pipe(int /*number*/) {}

bool is_ready(int descriptor, short events, int milliseconds) {
  pollfd request{descriptor, events, 0};
  return ::poll(&request, 1, milliseconds) > 0;
}

} // namespace

class Interrupts::Signals {
public:
  Signals() {
    signalled = false;
    signal_event = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (std::size_t each = 0; each < numbers.size(); ++each) {
      struct sigaction action{};
      action.sa_handler = numbers[each] == SIGPIPE ? on_broken_pipe : on_signal;
      ::sigaction(numbers[each], nullptr, &before_[each]);
      const bool under_nohup = numbers[each] == SIGHUP && before_[each].sa_handler == SIG_IGN;
      if (!under_nohup) ::sigaction(numbers[each], &action, nullptr);
    }
  }

  /// A signal often comes twice, to the process and to its group, and the second must not spoil a clean end.
  ~Signals() {
    if (signalled) return;
    // The closing summary may go to the same closed pipe as the records.
    for (std::size_t each = 0; each < numbers.size(); ++each)
      if (numbers[each] != SIGPIPE) ::sigaction(numbers[each], &before_[each], nullptr);
    ::close(signal_event.exchange(-1));
  }

private:
  static constexpr std::array numbers{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  std::array<struct sigaction, numbers.size()> before_{};
};

/// Makes the terminal hand over each key at once, without showing it.
class Interrupts::Keyboard {
public:
  Keyboard() {
    ::tcgetattr(STDIN_FILENO, &before_);
    termios by_key = before_;
    by_key.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    by_key.c_cc[VMIN] = 1;
    by_key.c_cc[VTIME] = 0;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &by_key);
  }

  ~Keyboard() { ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &before_); }

  static bool is_available() {
    const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
    return ::isatty(STDIN_FILENO) != 0 && (foreground == -1 || foreground == ::getpgrp());
  }

private:
  termios before_{};
};

Interrupts::Interrupts() = default;
Interrupts::~Interrupts() = default;

Interrupts::Interrupts(Causes causes) : causes_(causes) {
  if (causes.signals) signals_ = std::make_unique<Signals>();
  if (causes.key && Keyboard::is_available()) keyboard_ = std::make_unique<Keyboard>();
}

bool Interrupts::by_user() const { return key_pressed_ || (signals_ && signalled); }

bool Interrupts::pending() {
  if (keyboard_ && is_ready(STDIN_FILENO, POLLIN, 0)) key_pressed_ = true;
  return by_user() || (causes_.closed_output && output_closed_);
}

void Interrupts::wait(int descriptor, std::optional<Clock::time_point> deadline) {
  std::array<pollfd, 4> requests{{{causes_.closed_output ? STDOUT_FILENO : -1, 0, 0},
                                  {descriptor, POLLIN, 0},
                                  {signals_ ? signal_event.load() : -1, POLLIN, 0},
                                  {keyboard_ ? STDIN_FILENO : -1, POLLIN, 0}}};
  timespec timeout{};
  if (deadline) {
    const std::chrono::nanoseconds left = std::max(*deadline - Clock::now(), Clock::duration::zero());
    timeout = {left.count() / std::nano::den, left.count() % std::nano::den};
  }
  if (::ppoll(requests.data(), requests.size(), deadline ? &timeout : nullptr, nullptr) > 0 && requests[0].revents != 0)
    output_closed_ = true;
}

void Interrupts::print(std::string_view text) {
  while (!text.empty() && !output_closed_) {
    printing_thread = ::gettid();
    const bool hurried = by_user();
    if (hurried && !is_ready(STDOUT_FILENO, POLLOUT, patience_milliseconds)) output_closed_ = true;
    const std::size_t most = hurried ? std::min<std::size_t>(text.size(), PIPE_BUF) : text.size();
    const ssize_t written = output_closed_ ? 0 : ::write(STDOUT_FILENO, text.data(), most);
    printing_thread = 0;
    if (written >= 0)
      text.remove_prefix(written);
    else if (errno == EPIPE || errno == ECONNRESET || (errno == EIO && by_user()))
      output_closed_ = true;
    else if (errno == EAGAIN)
      is_ready(STDOUT_FILENO, POLLOUT, patience_milliseconds);
    else if (errno != EINTR)
      throw io_error("write to", "standard output");
  }
}

} // namespace rql::run
