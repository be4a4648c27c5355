// The progress of one column, and its part in a batch.
#pragma once

#include <span>

#include "core/engine/operations/operation.hpp"

namespace rql::engine {

enum class Role : std::uint8_t {
  /// Its buffer repeats one value.
  constant,
  /// Its one reader uses up each batch at once, and its buffer serves other columns too.
  transient,
  /// Its buffer holds what any reader may still need.
  kept,
  /// A Pack or a Fire, which has no values.
  outlet
};

struct Task {
  struct Edge {
    Task* operand;
    std::int64_t offset;
  };

  const Column* column;
  ColumnId id;
  /// Its place among the buffers of any BatchRunner.
  std::uint32_t buffer;
  std::span<const Edge> edges;
  /// Its values in a batch.
  double quota;
  Role role;
  bool is_aligned;
  bool has_state;
  bool is_eager;

  // These belong to the thread whose turn it is at this column.

  OperationPointer operation;
  /// Of a kept column: the buffer that it was last computed into, if any since it moved.
  const Buffer* newest = nullptr;

  // These belong to the thread that plans a batch, and tell how things will stand after the batches planned so far.

  /// Of an outlet: whether it is likely to go on from where it is, so that what it needs next is worth keeping.
  bool is_open = false;
  /// Of a column with Bounds: where its operands end. It does not change during a call.
  std::int64_t end = endless;
  /// How many rows earlier than it must it begins after a jump.
  std::int64_t look_back = 0;
  /// What this call needs of it.
  Range wanted = {};
  /// It has been computed without a break from `started` up to `done`, and is in memory from `held_from` on.
  std::int64_t started = 0;
  std::int64_t held_from = 0;
  std::int64_t done = 0;
  /// How far catch_up() wants it, whether or not a reader does.
  std::int64_t due = -endless;
  /// How far it gets in this batch, and the oldest value that a reader will still need.
  std::int64_t target = -endless;
  std::int64_t keep = endless;

  /// What a range reads of an operand. Of a constant that is always the start, so that its buffer stays short.
  Range reach(const Edge& edge, Range range) const {
    const Range read = is_aligned ? Range{range.first + edge.offset, range.end + edge.offset}
                                  : column->reads(&edge - edges.data(), range, end);
    return edge.operand->role == Role::constant ? Range{0, read.size()} : read;
  }
  std::int64_t next_for(std::int64_t index) const;
  bool slides_to(std::int64_t index) const;
};

/// What one batch does to a column. The range is empty if the column is only read.
struct Step {
  Task* task;
  Range range;
  std::int64_t keep;
};

} // namespace rql::engine
