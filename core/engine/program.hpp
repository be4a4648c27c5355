// A compiled plan, lowered for evaluation.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <rql/fraction.hpp>

#include "core/base/profiler.hpp"
#include "core/engine/range.hpp"
#include "core/plan/plan.hpp"
#include "core/value/records.hpp"

namespace rql::host {
class ColumnCalls;
class Functions;
} // namespace rql::host

namespace rql::engine {

struct Lowered;

/// A stream that the caller will ask for. Whatever no output depends on is never computed.
struct Output {
  StreamId stream = 0;
  bool records = true;
  bool rules = false;
};

/// A source whose one record repeats for ever, such as a filter's taps. Lowering copies it.
struct ConstantSource {
  StreamId stream = 0;
  value::Records record;
};

/// Choices that never change a result.
struct Tuning {
  /// The most records of the fastest column that are computed at once; 0 to fit the cache.
  std::int64_t batch = 0;
  /// One of simd_targets(); empty for the best.
  std::string simd = {};
  /// Whether records will be asked for as they come, or as a clock says. Column passes can read it.
  bool is_live = false;
  /// The most seconds that a recurrence with frames may go back to warm up, instead of seeing all its rows. It must be
  /// 0 unless every source can be read anywhere, even before what Program::needs() gives.
  double longest_warm_up = 0;
  /// If there is one, it is told the time that each column takes, and by a run that of each source and sink.
  Profiler* profiler = nullptr;
};

/// Rewrites a plan of columns, and leaves it verified and in order. It may be empty.
using ColumnPasses = std::function<void(plan::Plan& columns, host::ColumnCalls& calls)>;

/// The instruction sets that this build has kernels for and this processor runs, best first.
std::vector<std::string> simd_targets();

/// Immutable, so threads may share it. It outlives the plan, but not the functions.
class Program {
public:
  /// Throws an Error if one Evaluator would need more than limits::run_bytes.
  Program(const plan::Plan& plan, const host::Functions& functions, const ColumnPasses& passes,
          std::span<const Output> outputs, std::span<const ConstantSource> constants = {}, const Tuning& tuning = {});
  Program(Program&&) noexcept;
  ~Program();

  /// A stream's origin.
  std::int64_t first(StreamId stream) const;

  /// Whether some column should take its input as it comes, because it depends on its own past or keeps very little of
  /// that input. A run through time in order should then use Evaluator::catch_up().
  bool has_eager_columns() const;
  /// Whether some column's past reaches back to the start, so that threads must share their progress.
  bool has_recurrences() const;
  /// Whether it sums up wide rows that exist only at events, as an average of epochs does. Its batches are then short,
  /// and most of their work is to add to the rows that the aggregate holds.
  bool gathers_events() const;

  /// The records of each source that these records of the outputs depend on, for a new Evaluator. Both lists are by
  /// stream; the result is empty for constant sources and for whatever is no source.
  std::vector<Range> needs(std::span<const Range> ranges) const;

  /// For every stream, output or not, the index of its first record that needs a missing one, or `endless`. It is
  /// never below first(). Both lists are by stream; only the lengths of sources are looked at, and a
  /// constant source counts as endless.
  std::vector<std::int64_t> ends(std::span<const std::int64_t> lengths) const;
  /// The same while some sources may still grow. `final_ends` is what the first form gives if those are endless. A
  /// record that looks ahead does without what is missing only if its input has come to that end.
  std::vector<std::int64_t> ends(std::span<const std::int64_t> lengths, std::span<const std::int64_t> final_ends) const;

  /// The stream time, in seconds, that one call of Evaluator::evaluate() should cover: enough to make its overhead
  /// small, and little enough for the records to stay in cache.
  Fraction share_unit() const;

  /// About how much earlier stream time, in seconds, an Evaluator works through whenever it jumps to a new place.
  /// A thread's share of time should be many times this.
  double warm_up() const;

  /// About how much memory each Evaluator takes. All of them together should stay under limits::run_bytes.
  std::int64_t evaluator_bytes() const;

  const Lowered& lowered() const { return *lowered_; }

private:
  std::unique_ptr<const Lowered> lowered_;
};

} // namespace rql::engine
