// Standard output for a run that follows the clock or a port, whose ticks must not wait for whoever reads it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include "core/run/printing.hpp"

namespace rql::cli {

/// Keeps what the reader has no room for, and drops lines once it has stopped reading. It must outlive the run.
class UnblockedOutput final : public run::TextDestination {
public:
  explicit UnblockedOutput(run::Control& control);
  UnblockedOutput(const UnblockedOutput&) = delete;
  UnblockedOutput& operator=(const UnblockedOutput&) = delete;
  ~UnblockedOutput() override;

  void write(std::string_view text) override;
  std::int64_t finish() override;
  bool is_closed() const override { return is_closed_; }

private:
  using Clock = std::chrono::steady_clock;

  /// Writes what is kept, for as long as the reader makes room within this time.
  void drain(std::chrono::milliseconds patience);
  void close();

  run::Control& control_;
  int descriptor_;
  std::atomic<bool> is_closed_ = false;
  std::string kept_;
  Clock::time_point last_taken_ = Clock::now();
  std::int64_t dropped_lines_ = 0;
};

} // namespace rql::cli
