// How a plan is to be run.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/clock.hpp"
#include "core/engine/program.hpp"
#include "core/host/recording.hpp"
#include "core/input/bad_values.hpp"
#include "core/input/source.hpp"
#include "core/run/provenance.hpp"
#include "core/storage/setup.hpp"

namespace rql::run {

class EarlierFeeds;
class Sink;

enum class Ending {
  /// Sources are read once, and each stream ends before its first record that needs a missing one, or at a limit.
  input,
  /// Sources go on for ever, as RQL says, so only a limit or a stop ends the run.
  limit,
  /// The run stops when the first source does.
  first_source,
};

/// The `index`-th of `count` spans of time, from 1.
struct Part {
  std::int64_t index = 1;
  std::int64_t count = 1;
};

/// What a live source's row has shown: the date at a stream time.
struct ShownDate {
  Fraction at;
  Time date;
};

/// For a run that begins in the middle of another, and stores its results beside that one's.
struct Beside {
  /// The other's, under ROTATION.
  std::optional<std::int64_t> archive_number = {};
  /// The clock time of stream time 0, if the other is a recording. This run is then one too.
  std::optional<std::chrono::system_clock::time_point> began = {};
  /// Gives the dates that the other's live sources have shown so far, in order. It may throw Error.
  std::function<std::vector<ShownDate>()> shown_dates = {};
  /// The rest of its plan's streams stand for the other's.
  std::set<std::string, std::less<>> own_streams = {};
  /// Those of them that the other stores.
  std::vector<storage::WatchedOutput> watched = {};
};

struct Storing {
  /// Overrides the plan's STORAGE directive, which in turn overrides `default_directory`.
  std::optional<std::string> directory = {};
  std::string default_directory = {};
  /// For streams that may have segments and have no RETENTION.
  std::optional<storage::Retention> default_retention = {};
  storage::Mode mode = storage::Mode::protect;
  storage::Layout layout = storage::Layout::labelled;
  /// A run that cannot be staged, such as a live one, writes in place whatever this says.
  storage::Publishing publishing = storage::Publishing::staged;
  /// Whether the end waits until the results are on the disk.
  bool sync = false;
  bool allow_system = false;
  /// Only sees whether the files could be made. Such a run cannot be started.
  bool only_checks = false;
  /// For the labels.
  PlanHistory history = {};
  std::optional<Beside> beside = {};
};

/// Gives the caller's own records for a declaration, or null to have its file read.
using SupplySource = std::function<std::unique_ptr<input::Source>(const host::Declaration& declaration)>;

struct Options {
  Ending ending = Ending::input;
  /// Limits on stream time, in seconds, and on the number of ticks.
  std::optional<Fraction> duration = {};
  std::optional<std::int64_t> ticks = {};
  /// Whether each tick waits for its time.
  bool paced = false;
  input::OnBadValue on_bad_value = input::OnBadValue::stop;
  /// Whether a stop is the usual way for the run to end, rather than a sign that work was left undone.
  bool stopping_is_normal = false;
  /// Whether a stop ends the run at the tick in progress. If not, each live source first ends as a file does, after
  /// all that it has received.
  bool stops_at_tick = false;
  /// Whether time 0 waits for the first writer of each FIFO however long that takes, rather than for a second.
  bool waits_for_writers = true;
  /// That of a DEVICE without a TIMEOUT clause. Without this, no DEVICE has a deadline; in an unpaced run all are 0.
  std::optional<Fraction> device_timeout = {};
  /// Whether a paced run warns of a live source that sends faster than it was declared to.
  bool warns_of_backlog = false;

  /// The most threads to use; 0 for one for each core.
  std::int64_t threads = 0;
  std::optional<Part> part = {};
  engine::Tuning tuning = {};
  /// The records of the fastest stream that are handed to the engine at once; 0 to let it choose.
  std::int64_t share_unit = 0;

  SupplySource supply = {};
  /// The dates of the supplied sources from index 0 on, if another run has lined them up already.
  Clock clock = {};
  /// A live source goes on with the one of its path, if there is one.
  EarlierFeeds* earlier_feeds = nullptr;
  /// Without this the run stores, deletes and executes nothing.
  std::optional<Storing> storing = {};
  /// Those besides storage and rule actions.
  std::vector<Sink*> sinks = {};
  /// Whether every stream stands by for sinks that are attached later. One costs no time until it is wanted.
  bool standby = false;
  /// Told now and then the stream time that has been reached, and the portion of the run that this is, if it is known.
  std::function<void(double seconds, std::optional<double> portion)> on_progress = {};
  /// Called often during a long evaluation, by any of the threads. It may throw to end the run.
  std::function<void()> on_poll = {};
};

} // namespace rql::run
