// Computes records of a Program's outputs.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/engine/program.hpp"
#include "core/engine/record_supplier.hpp"

namespace rql::engine {

class Machine;

/// One for each thread. Results depend on the indices alone. A call that goes on where the last one stopped reuses
/// its history, and so costs only its own records, however few; any other first works through Program::warm_up().
class Evaluator {
public:
  Evaluator(const Program& program, RecordSupplier& input);
  Evaluator(Evaluator&&) noexcept;
  ~Evaluator();

  /// Computes a range of each output; the list is by stream, and other entries are ignored. A range may be empty, and
  /// starts at or after its stream's origin. Memory grows with the ranges, and with how far apart in time they lie.
  /// Throws an Error if a function fails or memory passes limits::run_bytes, and whatever the RecordSupplier throws;
  /// the Evaluator must not be used again after that.
  void evaluate(std::span<const Range> ranges);

  /// The last call's records of an output that has `records`. They are valid until the next call.
  value::Records records(StreamId stream) const;

  /// The indices, ascending, at which a rule of an output that has `rules` fired in the last call.
  std::span<const std::int64_t> firings(StreamId stream, std::size_t rule) const;

  /// The streams, ascending, in whose arithmetic a result has not fitted its type and so became NULL, in any call.
  std::vector<StreamId> overflowed() const;

private:
  std::unique_ptr<Machine> machine_;
};

} // namespace rql::engine
