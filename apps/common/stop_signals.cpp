#include "apps/common/stop_signals.hpp"

#include <atomic>
#include <cerrno>

#include <unistd.h>

#include "apps/common/plugin_watch.hpp"

namespace rql::cli {
namespace {

std::atomic<run::Control*> control_to_stop = nullptr;
std::atomic<bool> signalled = false;
std::atomic<pid_t> blocked_thread = 0;

void on_stop_signal(int number) {
  const int saved = errno;
  signalled = true;
  insist_on_stopping(number);
  if (run::Control* const control = control_to_stop) control->stop();
  if (const pid_t thread = blocked_thread; thread != 0 && thread != ::gettid()) ::tgkill(::getpid(), thread, number);
  errno = saved;
}

/// Unlike an ignored signal, a handled one is not passed on to the commands that rules run.
void on_broken_pipe(int /*number*/) {}

} // namespace

StopSignals::StopSignals(run::Control& control) {
  signalled = false;
  control_to_stop = &control;
  for (std::size_t each = 0; each < numbers.size(); ++each) {
    struct sigaction action{};
    action.sa_handler = numbers[each] == SIGPIPE ? on_broken_pipe : on_stop_signal;
    ::sigaction(numbers[each], nullptr, &before_[each]);
    const bool under_nohup = numbers[each] == SIGHUP && before_[each].sa_handler == SIG_IGN;
    if (!under_nohup) ::sigaction(numbers[each], &action, nullptr);
  }
}

StopSignals::~StopSignals() {
  control_to_stop = nullptr;
  // A signal often comes twice, to the process and to its group, and the second must not spoil a clean end.
  if (signalled) return;
  // The closing summary may go to the same closed pipe as the records.
  for (std::size_t each = 0; each < numbers.size(); ++each)
    if (numbers[each] != SIGPIPE) ::sigaction(numbers[each], &before_[each], nullptr);
}

StopSignals::BlockingCall::BlockingCall() { blocked_thread = ::gettid(); }
StopSignals::BlockingCall::~BlockingCall() { blocked_thread = 0; }

} // namespace rql::cli
