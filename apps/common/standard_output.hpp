// Standard output as the place where a run prints its records.
#pragma once

#include <atomic>

#include "core/run/printing.hpp"

namespace rql::cli {

/// Tells the run when nothing reads it any more. It must outlive the run.
class StandardOutput final : public run::TextDestination {
public:
  explicit StandardOutput(run::Control& control);

  /// After a stop it gives up on a reader that does not read.
  void write(std::string_view text) override;
  bool is_closed() const override { return is_closed_; }

private:
  void close();

  run::Control& control_;
  std::atomic<bool> is_closed_ = false;
};

} // namespace rql::cli
