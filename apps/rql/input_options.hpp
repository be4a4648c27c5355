// The options that say how far, and how strictly, `rql run` and `rql verify` read their sources.
#pragma once

#include "apps/common/command_line.hpp"
#include "core/run/options.hpp"

namespace rql::cli {

class InputOptions {
public:
  /// Adds --duration, --loop and --on-bad-value. This object must outlive the parsing.
  void add_to(Command command);

  /// Throws Error(Fault::usage).
  run::Options to_run_options(bool is_paced = false) const;

private:
  std::optional<std::string> duration_;
  bool loop_ = false;
  std::string on_bad_value_ = "stop";
};

} // namespace rql::cli
