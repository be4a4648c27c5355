// The inside of an Evaluator: it decides which stretch of each column is computed when, and what is kept.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/engine/lowered.hpp"
#include "core/engine/operations/load.hpp"
#include "core/engine/operations/sinks.hpp"

namespace rql::engine {

/// A call makes two kinds of sweep from the outputs back to the sources. The first finds what every column lacks. The
/// second, once for each block, finds how far every column must get and what it must keep. Then the columns advance.
class Machine {
public:
  struct Sinks {
    RecordSink* records = nullptr;
    std::vector<FiringSink*> rules;
  };

  Machine(const Lowered& lowered, RecordSupplier& input);

  void evaluate(std::span<const Range> ranges);
  const Sinks& sinks(StreamId stream) const { return sinks_.at(stream); }
  std::vector<StreamId> overflowed() const;

private:
  enum class Role : std::uint8_t { constant, transient, kept, sink };

  struct Task;

  struct Edge {
    Task* operand;
    std::int64_t offset;
  };

  struct Task {
    const Column* column;
    OperationPointer operation;
    Buffer* buffer;
    std::span<const Edge> edges;
    /// Its values in a block.
    double quota;
    Role role;
    bool is_aligned;
    /// Of a sink: whether it is likely to go on from where it is, so that what it needs next is worth keeping.
    bool is_open = false;
    /// What this call needs of it. It has got as far as `done`.
    Range wanted = {};
    std::int64_t done = 0;
    /// How far it gets in this block, and the oldest value that a reader will still need.
    std::int64_t target = -endless;
    std::int64_t keep = endless;

    /// What a range reads of an operand. Of a constant that is always the start, so that its buffer stays short.
    Range reach(const Edge& edge, Range range) const {
      const Range read = is_aligned ? Range{range.first + edge.offset, range.end + edge.offset} : mapped(edge, range);
      return edge.operand->role == Role::constant ? Range{0, read.size()} : read;
    }
    Range mapped(const Edge& edge, Range range) const;
    bool slides_to(std::int64_t index) const;
  };

  void add_sink(Task& task, StreamId stream);
  void start_sinks(std::span<const Range> ranges);
  std::int64_t find_work();
  void plan_block(std::int64_t blocks_after);
  void run_block();
  Block open_block(Task& task);
  void finish_loads();

  const Lowered& lowered_;
  RecordSupplier& input_;
  Workspace workspace_;
  std::vector<Buffer> buffers_;
  std::vector<Task> tasks_;
  std::vector<Edge> edges_;
  std::unordered_map<StreamId, Sinks> sinks_;
  std::vector<Slice> slices_;
  std::vector<Loading> loadings_;
};

} // namespace rql::engine
