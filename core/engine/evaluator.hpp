// Computes records of a Program's outputs.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/engine/program.hpp"
#include "core/engine/record_supplier.hpp"

namespace rql::engine {

class Machine;

/// One for each thread. Results depend on the indices alone. A call that goes on where the last one stopped reuses
/// its history, and so costs only its own records, however few; any other first works through Program::warm_up(),
/// and takes a recurrence that never forgets through all the records in between, or again from its start.
class Evaluator {
public:
  Evaluator(const Program& program, RecordSupplier& supplier);
  Evaluator(Evaluator&&) noexcept;
  ~Evaluator();

  /// Another, which shares this one's progress and supplier but has results of its own. The two must take turns to
  /// compute, but one's results may be read while the other does. That is how threads share a plan with recurrences.
  Evaluator sibling() const;

  /// Takes on a share of whatever its siblings compute, until `is_over` says true.
  void help_until(const std::function<bool()>& is_over);

  /// From now on hands the records of an output that has `records` to a receiver, batch by batch, on whichever thread
  /// computes them. Unless `keeps_rows`, they are then never packed, and records() must not be asked for them.
  void send_to(StreamId stream, value::ColumnReceiver& receiver, bool keeps_rows);

  /// Says where each stream ends for good, as Program::ends() gives it. Whatever looks ahead stops there, so an end
  /// must be noted before any record is asked for that would read past it. Ends may only come closer.
  void note_ends(std::span<const std::int64_t> ends);

  /// Computes a range of each output; the list is by stream, and other entries are ignored. A range may be empty, and
  /// starts at or after its stream's origin. Memory grows with the ranges, and with how far apart in time they lie.
  /// Throws an Error if a function fails or memory passes limits::run_bytes, and whatever the RecordSupplier throws;
  /// the Evaluator must not be used again after that.
  void evaluate(std::span<const Range> ranges);

  /// For a caller that goes through time in order. It takes recurrences and aggregates as far as the records that are
  /// `available` allow, given the `next` record that each output will be asked for, which is `endless` if it has ended.
  /// It gives the oldest record of each source that may still be read, or `endless`. All three lists are by stream.
  std::vector<std::int64_t> catch_up(std::span<const std::int64_t> next, std::span<const std::int64_t> available);

  /// The last call's records of an output that has `records`. They are valid until the next call.
  value::Records records(StreamId stream) const;

  /// The indices, ascending, at which a rule of an output that has `rules` fired in the last call.
  std::span<const std::int64_t> firings(StreamId stream, std::size_t rule) const;

  /// The streams, ascending, in whose arithmetic a result has not fitted its type and so became NULL, in any call.
  std::vector<StreamId> overflowed() const;

private:
  explicit Evaluator(std::shared_ptr<Machine> machine);

  struct Own;

  std::shared_ptr<Machine> machine_;
  std::unique_ptr<Own> own_;
};

} // namespace rql::engine
