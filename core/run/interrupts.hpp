// What may end a run early, and every wait that it must be able to cut short.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

namespace rql::run {

class Interrupts {
public:
  using Clock = std::chrono::steady_clock;

  struct Causes {
    /// SIGINT, SIGTERM and SIGHUP.
    bool signals = false;
    /// Any key, if standard input is the terminal of a job in the foreground.
    bool key = false;
    /// Nothing reads standard output any more.
    bool closed_output = false;
  };

  Interrupts();
  /// Takes over the signals and the terminal until it is destroyed, so there can be only one such object at a time.
  explicit Interrupts(Causes causes);
  Interrupts(const Interrupts&) = delete;
  ~Interrupts();

  /// Whether a signal or a key has asked the run to end.
  bool by_user() const;
  bool output_closed() const { return output_closed_; }
  /// Lets the run go on without its output.
  void tolerate_closed_output() { causes_.closed_output = false; }
  /// Whether the run should end now.
  bool pending();

  /// Waits for data or its end on a descriptor, unless that is -1, or for the deadline, or for an interruption.
  void wait(int descriptor, std::optional<Clock::time_point> deadline);

  /// Writes to standard output, unless it is closed. After a signal it gives up on a reader that does not read.
  void print(std::string_view text);

private:
  class Signals;
  class Keyboard;

  Causes causes_;
  std::unique_ptr<Signals> signals_;
  std::unique_ptr<Keyboard> keyboard_;
  std::atomic<bool> key_pressed_ = false;
  std::atomic<bool> output_closed_ = false;
};

} // namespace rql::run
