// For threads that wait in poll(): a way to wake them, and a way to keep signals from them.
#pragma once

#include <csignal>
#include <initializer_list>

#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/diagnostic.hpp"

namespace rql {

/// A descriptor that is readable from set() until clear(). Any thread may call set(), and so may a signal handler.
class WakeUp {
public:
  WakeUp() {
    if (descriptor_ < 0) throw io_error("create", "an event descriptor");
  }
  WakeUp(const WakeUp&) = delete;
  WakeUp& operator=(const WakeUp&) = delete;
  ~WakeUp() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }
  void set() const { ::eventfd_write(descriptor_, 1); }
  void clear() const {
    eventfd_t count = 0;
    ::eventfd_read(descriptor_, &count);
  }

private:
  const int descriptor_ = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
};

/// Leaves these signals to the other threads of the process.
inline void block_signals(std::initializer_list<int> numbers) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : numbers) ::sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

} // namespace rql
