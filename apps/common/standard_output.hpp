// Standard output as the place where a run prints its records.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include "core/run/printing.hpp"

namespace rql::cli {

/// Tells the run when nothing reads it any more. It must outlive the run.
class StandardOutput : public run::TextDestination {
public:
  explicit StandardOutput(run::Control& control);

  /// After a stop it gives up on a reader that does not read.
  void write(std::string_view text) override;
  bool is_closed() const override { return is_closed_; }

protected:
  /// Writes what the descriptor takes in one call, and gives how much that was. It may find the reader gone.
  std::size_t write_some(int descriptor, std::string_view text);

  run::Control& control_;

private:
  void close();

  std::atomic<bool> is_closed_ = false;
};

/// For a run that follows the clock or a port, whose ticks must not wait for the reader. It keeps what that has no room
/// for, and drops lines once it has stopped reading.
class UnblockedOutput final : public StandardOutput {
public:
  explicit UnblockedOutput(run::Control& control);

  void write(std::string_view text) override;
  std::int64_t finish() override;

private:
  using Clock = std::chrono::steady_clock;

  /// Writes what is kept, for as long as the reader makes room within this time.
  void drain(std::chrono::milliseconds patience);

  /// A pipe that has room takes PIPE_BUF bytes without waiting, but a terminal may not. Standard output is shared with
  /// other programs, so a terminal is opened again to be told never to wait.
  storage::File terminal_;
  std::string kept_;
  Clock::time_point last_taken_ = Clock::now();
  std::int64_t dropped_lines_ = 0;
};

} // namespace rql::cli
