// The columns that the outputs need, in the order of their evaluation, with their buffers and the size of a batch.
#pragma once

#include <vector>

#include "core/engine/column.hpp"

namespace rql::engine {

struct Schedule {
  struct Placement {
    std::uint32_t buffer = 0;
    /// Whether its one reader uses up each batch at once, so that its buffer can serve other columns too.
    bool is_transient = false;
    /// Whether Evaluator::catch_up() computes it as soon as its input is there, which can then be let go.
    bool is_eager = false;
  };

  struct Room {
    Type type;
    std::int64_t width;
    /// How many values the buffer is likely to hold at once.
    std::int64_t values;
  };

  /// Each comes after its operands.
  std::vector<Column> columns;
  std::vector<Placement> placements;
  std::vector<Room> buffers;
  std::vector<Blame> blames;
  /// The stream time that a batch covers, in seconds.
  double step = 1;
  /// See Program::warm_up() and Program::evaluator_bytes().
  double warm_up = 0;
  double bytes = 0;
  /// See the members of Program that have these names.
  bool has_eager_columns = false;
  bool has_recurrences = false;
  bool gathers_events = false;
};

/// What is 0 here is left to the schedule.
struct BatchSize {
  /// Of the fastest column.
  std::int64_t rows = 0;
  /// Of all columns together, unless that makes their batches too short to be worth a call.
  std::int64_t bytes = 0;
};

/// Only the columns that a Pack or a Fire depends on are given a place. `longest_warm_up` is as in Tuning.
Schedule make_schedule(std::vector<Column> columns, const std::vector<Blame>& blames, BatchSize batch,
                       double longest_warm_up);

} // namespace rql::engine
