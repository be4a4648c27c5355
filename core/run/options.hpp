// How a plan is to be run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/program.hpp"
#include "core/input/bad_values.hpp"
#include "core/present/records.hpp"
#include "core/storage/setup.hpp"

namespace rql::run {

enum class Ending {
  /// Sources are read once, and each stream ends before its first record that needs a missing one.
  input,
  /// Sources go on for ever, as RQL says, so only a limit or an interruption ends the run.
  limit,
  /// The run stops when the first source does.
  first_source,
};

/// The `index`-th of `count` stretches of time, from 1.
struct Part {
  std::int64_t index = 1;
  std::int64_t count = 1;
};

struct Storing {
  /// Overrides the plan's STORAGE directive, which in turn overrides `default_directory`.
  std::optional<std::string> directory = {};
  std::string default_directory = {};
  /// For streams that may have segments and have no RETENTION.
  std::optional<storage::Retention> default_retention = {};
  /// Does as RetractorDB does: describes every stream, stores substrates, needs its directory, and writes in place.
  bool like_retractordb = false;
  bool overwrite = false;
  bool allow_system = false;
};

/// For callers in the same process. Each stream's calls come in order, and never two at once.
struct Observer {
  /// Every SELECT's records, which last only for the call.
  std::function<void(std::string_view stream, const value::Records& records)> on_records = {};
  std::function<void(std::string_view stream, std::string_view rule, std::int64_t index)> on_firing = {};
};

struct Options {
  Ending ending = Ending::input;
  /// Limits on stream time, in seconds, and on the number of ticks.
  std::optional<Fraction> duration = {};
  std::optional<std::int64_t> ticks = {};
  /// Whether each tick waits for its time.
  bool paced = false;
  input::OnBadValue on_bad_value = input::OnBadValue::stop;

  /// The most threads to use; 0 for one for each core.
  std::int64_t threads = 0;
  std::optional<Part> part = {};
  engine::Tuning tuning = {};
  /// The records of the fastest stream that are handed to the engine at once; 0 to let it choose.
  std::int64_t stride = 0;

  /// Without this the run stores, deletes and executes nothing.
  std::optional<Storing> storing = {};
  std::vector<std::string> printed = {};
  present::RecordStyle style = {};
  Observer observer = {};
  /// Told now and then the stream time that has been reached, and the share of the run that this is, if it is known.
  std::function<void(double seconds, std::optional<double> share)> on_progress = {};
};

} // namespace rql::run
