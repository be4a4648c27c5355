// Each call makes two kinds of sweep, both from the outputs back to the sources. The first finds what every column
// lacks. The second, once for each block, finds how far every column must get and what it must keep; then the columns
// advance in the other direction.
#include "core/engine/evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"
#include "core/engine/lowered.hpp"
#include "core/engine/operations/sinks.hpp"

namespace rql::engine {

class Evaluator::Machine {
public:
  Machine(const Lowered& lowered, Input& input)
      : lowered_(lowered), columns_(lowered.schedule.columns), workspace_(*lowered.kernels, input) {
    const Schedule& schedule = lowered.schedule;
    buffers_.reserve(schedule.buffers.size());
    for (const auto& [type, values] : schedule.buffers) buffers_.emplace_back(type, values, workspace_.budget);
    tasks_.reserve(columns_.size());
    for (const Column& column : columns_) {
      const auto [buffer, is_transient] = schedule.placements[tasks_.size()];
      Task task{make_operation(column), &buffers_[buffer], column.rate * schedule.step};
      task.role = column.is<recipe::Constant>() ? Role::constant : is_transient ? Role::transient : Role::kept;
      task.is_aligned = column.is_aligned();
      if (const StreamId* const stream = served_stream(column)) {
        task.role = Role::sink;
        task.done = lowered.timeline[*stream].origin;
        Sinks& sinks = sinks_[*stream];
        if (column.is<recipe::Pack>())
          sinks.records = static_cast<RecordSink*>(task.operation.get());
        else
          sinks.rules.push_back(static_cast<FiringSink*>(task.operation.get()));
      }
      tasks_.push_back(std::move(task));
    }
  }

  void evaluate(std::span<const Range> ranges) {
    workspace_.forget_input();
    start_sinks(ranges);
    for (std::int64_t blocks = find_work(); blocks-- > 0;) {
      plan_block(blocks);
      for (ColumnId id = 0; id < tasks_.size(); ++id)
        if (tasks_[id].target > tasks_[id].done) advance(id);
    }
  }

  value::Records records(StreamId stream) const { return sinks_.at(stream).records->records(); }

  std::span<const std::int64_t> firings(StreamId stream, std::size_t rule) const {
    return sinks_.at(stream).rules.at(rule)->firings();
  }

  std::vector<StreamId> overflowed() const {
    std::vector<StreamId> streams = lowered_.always_overflowing;
    for (const Blame& blame : lowered_.schedule.blames) {
      const Operation& operation = *tasks_[blame.column].operation;
      if (blame.for_products ? operation.products_overflowed : operation.overflowed) streams.push_back(blame.stream);
    }
    std::ranges::sort(streams);
    streams.erase(std::unique(streams.begin(), streams.end()), streams.end());
    return streams;
  }

private:
  enum class Role : std::uint8_t { constant, transient, kept, sink };

  struct Task {
    std::unique_ptr<Operation> operation;
    Buffer* buffer;
    /// Its values in a block.
    double quota;
    Role role = Role::kept;
    bool is_aligned = true;
    /// Of a sink: whether it is likely to go on from where it is, so that what it needs next is worth keeping.
    bool is_open = false;
    /// What this call needs of it. It has got as far as `done`.
    Range wanted = {};
    std::int64_t done = 0;
    /// How far it gets in this block, and the oldest value that a reader will still need.
    std::int64_t target = -endless;
    std::int64_t keep = endless;
  };

  struct Sinks {
    RecordSink* records = nullptr;
    std::vector<FiringSink*> rules;
  };

  /// What a range of a column reads of an operand. Of a constant that is always the start, so its buffer stays short.
  Range reach(ColumnId id, std::size_t operand, Range range) const {
    const View& view = columns_[id].operands[operand];
    const Range read = tasks_[id].is_aligned ? Range{range.first + view.offset, range.end + view.offset}
                                             : columns_[id].reach(operand).of(range);
    return tasks_[view.column].role == Role::constant ? Range{0, read.size()} : read;
  }

  void start_sinks(std::span<const Range> ranges) {
    double now = HUGE_VAL;
    for (const StreamId stream : lowered_.outputs)
      if (!ranges[stream].empty())
        now = std::min(now, static_cast<double>(ranges[stream].first) * lowered_.timeline[stream].interval.to_double());

    for (ColumnId id = 0; id < tasks_.size(); ++id) {
      Task& task = tasks_[id];
      task.wanted = {};
      if (task.role != Role::sink) continue;
      const StreamId stream = *served_stream(columns_[id]);
      task.wanted = ranges[stream];
      if (!task.wanted.empty()) task.done = task.wanted.first;
      static_cast<Sink&>(*task.operation).start(task.wanted);
      // A slow stream is only waiting for its next record. One that has fallen further behind has ended.
      const double due = static_cast<double>(task.done) + static_cast<double>(lowered_.timeline[stream].tail) + 2;
      task.is_open = !task.wanted.empty() || due >= now * columns_[id].rate;
    }
  }

  /// Whether a window does better to slide over the values before this one than to start afresh.
  bool slides_to(ColumnId id, std::int64_t index) const {
    const auto* const window = std::get_if<recipe::Window>(&columns_[id].recipe);
    if (window == nullptr || index - window->rows >= tasks_[id].done) return false;
    const Range held = tasks_[columns_[id].operands[0].column].buffer->held();
    const Range next = reach(id, 0, {tasks_[id].done, tasks_[id].done + 1});
    return held.first <= next.first && held.end >= next.end - 1;
  }

  /// Gives the number of blocks that the work takes.
  std::int64_t find_work() {
    double blocks = 0;
    std::int64_t longest = 0;
    for (auto id = static_cast<ColumnId>(tasks_.size()); id-- > 0;) {
      Task& task = tasks_[id];
      const Range wanted = task.wanted;
      if (wanted.empty() || task.role == Role::constant) continue;
      if (wanted.end == endless)
        throw Error(Fault::run,
                    fmt::format("the run has passed the limit of {} values in one stream", limits::records));
      if (task.role == Role::transient) task.done = wanted.first;
      if (task.role == Role::kept &&
          (wanted.first < task.buffer->held().first || (wanted.first > task.done && !slides_to(id, wanted.first)))) {
        task.buffer->restart(wanted.first);
        task.done = wanted.first;
      }
      const Range missing{task.done, wanted.end};
      if (missing.empty()) continue;
      blocks = std::max(blocks, std::floor(static_cast<double>(missing.size() - 1) / task.quota) + 1);
      longest = std::max(longest, missing.size());
      for (std::size_t operand = 0; operand < columns_[id].operands.size(); ++operand) {
        Range& range = tasks_[columns_[id].operands[operand].column].wanted;
        range = hull(range, reach(id, operand, missing));
      }
    }
    return static_cast<std::int64_t>(std::min(blocks, static_cast<double>(longest)));
  }

  /// Every column paces itself to finish with the last block, so that a long history is worked through in blocks too.
  void plan_block(std::int64_t blocks_after) {
    for (Task& task : tasks_) {
      task.target = -endless;
      task.keep = task.is_open ? task.done : endless;
    }
    for (auto id = static_cast<ColumnId>(tasks_.size()); id-- > 0;) {
      Task& task = tasks_[id];
      if (task.role == Role::constant || task.keep == endless) continue;

      std::int64_t next = task.done;
      if (!task.wanted.empty() && task.done < task.wanted.end) {
        const double later = static_cast<double>(blocks_after) * task.quota + 0.5;
        if (task.role != Role::transient && later < static_cast<double>(task.wanted.end - task.done))
          task.target = std::max(task.target, task.wanted.end - static_cast<std::int64_t>(later));
      } else if (task.role == Role::transient || (task.keep > next && !slides_to(id, task.keep))) {
        next = task.keep;
      }

      const bool advances = task.target > task.done;
      for (std::size_t position = 0; position < columns_[id].operands.size(); ++position) {
        Task& operand = tasks_[columns_[id].operands[position].column];
        const Range range = reach(id, position, {next, advances ? task.target : next + 1});
        operand.keep = std::min(operand.keep, range.first);
        if (advances && !range.empty()) operand.target = std::max(operand.target, range.end);
      }
    }
  }

  void advance(ColumnId id) {
    Task& task = tasks_[id];
    const Range range{task.done, task.target};
    slices_.clear();
    for (const View& operand : columns_[id].operands)
      slices_.push_back(tasks_[operand.column].buffer->slice(reach(id, slices_.size(), range)));

    Block block{range, static_cast<std::size_t>(range.size()), slices_, *task.buffer, workspace_};
    if (task.role == Role::transient) task.buffer->restart(range.first);
    if (task.role != Role::sink) task.buffer->open(block.count, task.keep);
    workspace_.release_scratch();
    task.operation->run(block);
    if (task.role != Role::sink) block.commit();
    task.done = range.end;
  }

  const Lowered& lowered_;
  const std::vector<Column>& columns_;
  Workspace workspace_;
  std::vector<Buffer> buffers_;
  std::vector<Task> tasks_;
  std::unordered_map<StreamId, Sinks> sinks_;
  std::vector<Slice> slices_;
};

Evaluator::Evaluator(const Program& program, Input& input)
    : machine_(std::make_unique<Machine>(program.lowered(), input)) {}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

void Evaluator::evaluate(std::span<const Range> ranges) { machine_->evaluate(ranges); }

value::Records Evaluator::records(StreamId stream) const { return machine_->records(stream); }

std::span<const std::int64_t> Evaluator::firings(StreamId stream, std::size_t rule) const {
  return machine_->firings(stream, rule);
}

std::vector<StreamId> Evaluator::overflowed() const { return machine_->overflowed(); }

} // namespace rql::engine
