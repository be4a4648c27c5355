// The streams that a run wants from the engine, and when their records are emitted.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/base/clock.hpp"
#include "core/engine/evaluator.hpp"
#include "core/input/batch.hpp"
#include "core/plan/spacing.hpp"
#include "core/run/options.hpp"

namespace rql::run {

/// What a sink wants of one stream.
struct Subscription {
  plan::NodeId stream;
  bool records = true;
  /// The indices at which its rules fire.
  bool firings = false;
  /// The records that it needs around a firing, counted from there, even where they belong to another part of the run.
  engine::Range around_firings = {};
  /// Gets the records as columns, at no cost of packing if no subscription wants `records`. A stream can have only one,
  /// which must be among the run's first sinks. Under Options::part it may be given records outside Target::own.
  /// Only a dense stream can have one.
  value::ColumnReceiver* receiver = nullptr;
};

/// A stream that sinks subscribe to.
struct Target {
  plan::NodeId node;
  engine::StreamId stream;
  std::string_view name;
  Fraction interval;
  std::int64_t origin;
  std::int64_t tail;
  std::size_t record_bytes;
  std::size_t slot_count;

  plan::Spacing spacing = plan::Spacing::dense;

  /// These four add up its subscriptions.
  bool records = false;
  bool rules = false;
  engine::Range around_firings = {};
  value::ColumnReceiver* receiver = nullptr;
  /// Nothing is computed for it while there are none.
  std::int64_t subscriptions = 0;
  /// Whether it is here only for sinks that may be attached later. It then has no say in when the run ends.
  bool on_standby = true;

  /// The records that this run is to hand over, and those that it computes, which take in those around firings.
  engine::Range own = {0, engine::endless};
  engine::Range computed = {0, engine::endless};

  /// The timeline whose time it follows.
  std::size_t timeline = 0;

  /// Add it to an index before showing that to the user. It is 0 unless the stream is appended to an artifact.
  std::int64_t index_offset = 0;
  /// The dates of the indices that the user is shown, or empty. Whether it is empty is settled before the sinks open,
  /// but a live run knows the times only when the first records come.
  Clock clock = {};
  /// Whether those dates were known before the run began, from its sources.
  bool has_dated_sources = false;
  /// What its live sources have added to the clock during the run.
  std::vector<ShownDate> shown_dates = {};

  bool is_sparse() const { return spacing == plan::Spacing::sparse; }
  /// The index under which sinks get a record of the engine's.
  std::int64_t handed_as(std::int64_t index) const { return spacing == plan::Spacing::single ? 0 : index; }
  Fraction emission_time(std::int64_t index) const { return (Fraction(index) + 1 + tail) * interval; }
  /// The index of the first record that is emitted later than this.
  std::int64_t emitted_by(const Fraction& time) const;
};

/// The records of every SELECT.
std::vector<Subscription> every_query(const plan::Plan& plan);

/// The stream that a user named for some purpose, such as "print". Throws Error if the plan has none.
plan::NodeId stream_named(const plan::Plan& plan, const std::string& name, std::string_view purpose);

/// In the plan's order. With `standby`, there is one for every stream that could have records.
std::vector<Target> choose_targets(const plan::Plan& plan, std::span<const Subscription> subscriptions,
                                   bool standby = false);

/// Whether it is a HOLD declaration that no stream reads, and which so never starts.
bool is_held(const plan::Plan& plan, plan::NodeId stream);

/// Null if the stream is no target.
const Target* find_target(std::span<const Target> targets, engine::StreamId stream);

std::vector<engine::Output> engine_outputs(const std::vector<Target>& targets);

inline engine::Range overlap(engine::Range a, engine::Range b) {
  const std::int64_t first = std::max(a.first, b.first);
  return {first, std::max(first, std::min(a.end, b.end))};
}

/// Some of what an evaluator has just computed.
struct Results {
  const engine::Evaluator& evaluator;
  /// By stream.
  std::span<const engine::Range> ranges;
  /// By stream: the index at which each ends, as far as is known.
  std::span<const std::int64_t> ends;
  /// The stream time that they reach.
  Fraction time;

  /// Those that exist in a range within the evaluator's.
  value::Records records(const Target& target, engine::Range range) const;
  engine::Range own(const Target& target) const { return overlap(ranges[target.stream], target.own); }
  value::Records own_records(const Target& target) const { return records(target, own(target)); }
  /// The same, with the indices that a user sees.
  value::Records shown_records(const Target& target) const {
    value::Records shown = own_records(target);
    shown.first += target.index_offset;
    return shown;
  }
  std::span<const std::int64_t> firings(const Target& target, std::size_t rule, engine::Range range) const;
};

/// A sparse stream's records, as the fewest views that each have consecutive indices.
std::vector<value::Records> consecutive_runs(const value::Records& records, const value::Schema& schema);

/// A record for each index of the range, which holds them all: NULLs where there is none. The view lies in `room`.
value::Records with_nulls_between(const value::Records& records, const value::Schema& schema, engine::Range range,
                                  input::Batch& room);

/// A target's own records as a stream that read it would get them, at each of the engine's indices.
value::Records at_every_index(const Results& results, const Target& target, const value::Schema& schema,
                              input::Batch& room);

} // namespace rql::run
