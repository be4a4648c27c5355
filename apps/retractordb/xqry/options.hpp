// The command line of `xqry`: what it asks for, and of which instance.
#pragma once

#include <optional>
#include <string>

#include "apps/common/command_line.hpp"
#include "apps/server/ipc/bus.hpp"
#include "core/base/diagnostic.hpp"

namespace rql::cli {

struct XqryOptions {
  enum class Action { none, follow, describe, list, add, reset, hello, bus, stop };

  /// This object must outlive the parsing.
  void add_to(Command program);
  /// Throws UnusableOptions if they do not go together.
  Action action() const;

  /// The stream to follow or to describe.
  std::optional<std::string> stream() const { return select ? select : bare_stream ? bare_stream : detail; }

  std::optional<std::string> bare_stream;
  std::optional<std::string> select;
  std::optional<std::string> detail;
  std::optional<std::string> adhoc;
  std::optional<std::string> reset;
  bool dir = false;
  bool hello = false;
  bool bus = false;
  bool kill = false;

  bool raw = false;
  bool graphite = false;
  bool influxdb = false;
  bool jsonl = false;
  bool yaml = false;
  std::optional<std::string> gnuplot;
  bool right_to_left = false;

  std::int64_t limit = 0;
  bool hides_nulls = false;
  bool needs_ctrl_c = false;
  std::optional<std::int64_t> idle_timeout;
  bool waits_for_server = false;
  std::optional<std::string> server;
  std::optional<std::string> config;
};

/// Chooses among the instances that answer. Throws UnusableOptions if several could be meant, or an ipc::Failure if
/// none fits.
ipc::Instance route(const XqryOptions& options);

} // namespace rql::cli
