// The inside of an Evaluator: it decides which values of each column are computed when, and which are kept.
// machine.cpp explains how, with an example.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/engine/lowered.hpp"
#include "core/engine/operations/load.hpp"
#include "core/engine/operations/outlets.hpp"

namespace rql::engine {

class Machine {
public:
  /// Where a stream's results lie in the list that evaluate() fills.
  struct Places {
    std::size_t records = 0;
    std::vector<std::size_t> rules;
  };

  Machine(const Lowered& lowered, RecordSupplier& supplier);

  /// These are as in Evaluator.
  void evaluate(std::span<const Range> ranges, std::vector<Outcome>& outcomes);
  std::vector<std::int64_t> catch_up(std::span<const std::int64_t> next, std::span<const std::int64_t> available);
  std::vector<StreamId> overflowed() const;

  const Places& places(StreamId stream) const { return places_.at(stream); }

private:
  enum class Role : std::uint8_t {
    /// Its buffer repeats one value.
    constant,
    /// Its one reader uses up each block at once, and its buffer serves other columns too.
    transient,
    /// Its buffer holds what any reader may still need.
    kept,
    /// A Pack or a Fire, which has no values.
    outlet
  };

  struct Task;

  struct Edge {
    Task* operand;
    std::int64_t offset;
  };

  /// The progress of one column.
  struct Task {
    const Column* column;
    OperationPointer operation;
    Buffer* buffer;
    std::span<const Edge> edges;
    /// Its values in a block.
    double quota;
    Role role;
    bool is_aligned;
    bool has_state;
    bool is_eager;
    /// Of an outlet: whether it is likely to go on from where it is, so that what it needs next is worth keeping.
    bool is_open = false;
    /// What this call needs of it.
    Range wanted = {};
    /// It has been computed without a break from `started` up to `done`.
    std::int64_t started = 0;
    std::int64_t done = 0;
    /// How far catch_up() wants it, whether or not a reader does.
    std::int64_t due = -endless;
    /// How far it gets in this block, and the oldest value that a reader will still need.
    std::int64_t target = -endless;
    std::int64_t keep = endless;

    /// What a range reads of an operand. Of a constant that is always the start, so that its buffer stays short.
    Range reach(const Edge& edge, Range range) const {
      const Range read = is_aligned ? Range{range.first + edge.offset, range.end + edge.offset}
                                    : column->reads(&edge - edges.data(), range);
      return edge.operand->role == Role::constant ? Range{0, read.size()} : read;
    }
    std::int64_t next_for(std::int64_t index) const;
    bool slides_to(std::int64_t index) const;
    void move_to(std::int64_t index);
  };

  void add_outlet(Task& task, StreamId stream);
  void start_outlets(std::span<const Range> ranges, std::vector<Outcome>& outcomes);
  void find_due(std::span<const std::int64_t> available);
  void work();
  std::int64_t find_work();
  void plan_block(std::int64_t blocks_after);
  void run_block();
  Block open_block(Task& task);
  void finish_loads();

  const Lowered& lowered_;
  Workspace workspace_;
  std::vector<Buffer> buffers_;
  std::vector<Task> tasks_;
  std::vector<Edge> edges_;
  std::vector<Task*> outlets_;
  std::unordered_map<StreamId, Places> places_;
  /// Whether catch_up() has said which outputs have ended. They may then lag one another by any amount.
  bool knows_ends_ = false;
  std::vector<Slice> slices_;
  std::vector<Loading> loadings_;
};

} // namespace rql::engine
