// Running the command of a rule. What fired reaches it in its environment, so no value can become part of its text.
#pragma once

#include <string>
#include <vector>

#include "core/value/records.hpp"

namespace rql::run {

struct Firing {
  std::string_view rule;
  std::string_view stream;
  std::int64_t index = 0;
  double seconds = 0;
  const value::Schema& schema;
  /// The one record.
  value::Records record;
};

/// Runs `/bin/sh -c command`, waits, and says how it failed; empty if it did not. Unlike std::system it leaves signals
/// to the run. Without `shares_input` its standard input is empty.
std::string run_in_shell(std::string command, const Firing& firing, bool shares_input);

} // namespace rql::run
