// Pretend serial ports, and a run that records from them.
#pragma once

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <utility>

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <rql/format.hpp>

#include "tests/support/sandbox.hpp"

namespace rql::test {

/// A pretend serial port, to which the sandbox has a link.
class Pty {
public:
  explicit Pty(const Sandbox& box, std::string_view link = "port")
      : sender_(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK)) {
    REQUIRE((sender_ >= 0 && ::grantpt(sender_) == 0 && ::unlockpt(sender_) == 0));
    port_ = ::open(::ptsname(sender_), O_RDWR | O_NOCTTY | O_CLOEXEC);
    ::unlink(box.path(link).c_str());
    REQUIRE(::symlink(::ptsname(sender_), box.path(link).c_str()) == 0);
  }
  Pty(const Pty&) = delete;
  Pty& operator=(const Pty&) = delete;
  ~Pty() {
    hang_up();
    ::close(port_);
  }

  void send(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(sender_, bytes.data(), bytes.size());
      REQUIRE((written > 0 || errno == EAGAIN));
      if (written > 0) bytes.remove_prefix(written);
      if (written < 0) ::usleep(500);
    }
  }
  void hang_up() { ::close(std::exchange(sender_, -1)); }
  termios mode() const {
    termios mode{};
    ::tcgetattr(port_, &mode);
    return mode;
  }
  void set(const termios& mode) const { ::tcsetattr(port_, TCSANOW, &mode); }
  bool is_raw() const { return (mode().c_lflag & ICANON) == 0 && mode().c_cc[VMIN] == 1; }
  int unread() const { return waiting_in(port_); }
  int echoed() const { return waiting_in(sender_); }

private:
  static int waiting_in(int descriptor) {
    int count = 0;
    ::ioctl(descriptor, FIONREAD, &count);
    return count;
  }

  int sender_;
  int port_ = -1;
};

/// `rql run p.rql`, in the background.
class Recorder {
public:
  Recorder(const Sandbox& box, std::string_view options) : box_(box) {
    std::string shell = "sh";
    std::string flag = "-c";
    std::string command = format("cd '{}' && export TMPDIR='{}' && exec '{}' run p.rql {} 2>log", box.path(),
                                 box.output("printf %s \"$TMPDIR\""), build_path("bin/rql"), options);
    char* const arguments[] = {shell.data(), flag.data(), command.data(), nullptr};
    REQUIRE(::posix_spawn(&process_, "/bin/sh", nullptr, nullptr, arguments, environ) == 0);
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() {
    if (process_ != 0) end(SIGKILL);
  }

  void await(const std::function<bool()>& condition) {
    while (!condition()) {
      if (::waitpid(process_, nullptr, WNOHANG) != 0) process_ = 0;
      if (process_ == 0) FAIL("the run has ended: ", box_.read("log"));
      ::usleep(500);
    }
  }

  /// Gives the wait status. Signal 0 only waits.
  int end(int signal) {
    int status = 0;
    ::kill(process_, signal);
    ::waitpid(std::exchange(process_, 0), &status, 0);
    return status;
  }

private:
  const Sandbox& box_;
  pid_t process_ = 0;
};

inline std::size_t size_of(const Sandbox& box, std::string_view file) {
  return box.exists(file) ? box.read(file).size() : 0;
}

} // namespace rql::test
