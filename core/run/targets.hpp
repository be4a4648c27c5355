// The streams that a run wants from the engine, and when their records are emitted.
#pragma once

#include "core/engine/evaluator.hpp"
#include "core/run/options.hpp"

namespace rql::run {

struct Target {
  plan::NodeId node;
  engine::StreamId stream;
  std::string_view name;
  Fraction interval;
  std::int64_t origin;
  std::int64_t tail;
  std::size_t record_bytes;
  std::size_t slot_count;

  bool stored = false;
  /// Whether its records are wanted, and whether its rules' firings are.
  bool records = false;
  bool rules = false;
  /// How far its dumps reach from a firing.
  engine::Range dump_reach = {};

  /// The records that this run is to deliver, and those that it computes, which take in what their dumps reach.
  engine::Range own = {0, engine::endless};
  engine::Range computed = {0, engine::endless};

  Fraction emission_time(std::int64_t index) const { return (Fraction(index) + 1 + tail) * interval; }
  /// The index of the first record that is emitted later than this.
  std::int64_t emitted_by(const Fraction& time) const;
};

/// In the plan's order. Throws Error if a printed stream does not exist.
std::vector<Target> choose_targets(const plan::Plan& plan, const Options& options);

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

  /// A range within the evaluator's.
  value::Records records(const Target& target, engine::Range range) const;
  engine::Range own(const Target& target) const { return overlap(ranges[target.stream], target.own); }
  value::Records own_records(const Target& target) const { return records(target, own(target)); }
  std::span<const std::int64_t> firings(const Target& target, std::size_t rule, engine::Range range) const;
};

} // namespace rql::run
