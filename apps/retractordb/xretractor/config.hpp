// RetractorDB's configuration file, which xretractor, xqry and xtrdb share.
#pragma once

#include "core/run/options.hpp"

namespace rql::cli {

struct Configuration {
  run::Storing storing;
  /// For a DEVICE without a TIMEOUT clause.
  Fraction device_timeout = 0;
  /// Empty for the temporary directory.
  std::string lock_directory;
  bool autoname = false;
  /// Whether a plan from a client may run commands and delete its sources.
  bool unrestricted = false;
  /// A subscriber may fall behind by the larger of these.
  std::int64_t lag_seconds = 10;
  std::int64_t lag_records = 100;

  // How long xqry waits for a reply, for a server to start, and for a record.
  std::int64_t reply_centiseconds = 300;
  std::int64_t startup_seconds = 30;
  std::int64_t startup_poll_milliseconds = 100;
  std::int64_t silence_milliseconds = 10'000;
};

/// Reads the named file alone, or else the system's and then the user's. Throws Error(Fault::configuration).
Configuration read_configuration(const std::optional<std::string>& path);

} // namespace rql::cli
