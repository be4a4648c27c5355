#include "core/engine/machine.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::engine {
namespace {

/// Past the limit, yet far enough from the end of 64 bits that adding an offset cannot wrap.
constexpr std::int64_t last_safe_index = limits::records + limits::records / 2;

} // namespace

Machine::Machine(const Lowered& lowered, RecordSupplier& input)
    : lowered_(lowered), input_(input), workspace_(*lowered.kernels) {
  const Schedule& schedule = lowered.schedule;
  std::size_t edges = 0;
  for (const Column& column : schedule.columns) edges += column.operands.size();
  // These lists point into one another, so none may move.
  edges_.reserve(edges);
  tasks_.reserve(schedule.columns.size());
  buffers_.reserve(schedule.buffers.size());
  for (const auto& [type, values] : schedule.buffers) buffers_.emplace_back(type, values, workspace_.budget);

  for (const Column& column : schedule.columns) {
    const auto [buffer, is_transient] = schedule.placements[tasks_.size()];
    for (const View& operand : column.operands) edges_.push_back({&tasks_[operand.column], operand.offset});
    const Role role = column.is<recipe::Constant>() ? Role::constant : is_transient ? Role::transient : Role::kept;
    tasks_.push_back({&column, make_operation(column), &buffers_[buffer],
                      std::span(edges_).last(column.operands.size()), column.rate * schedule.step, role,
                      column.is_aligned()});
    if (const StreamId* const stream = served_stream(column)) add_sink(tasks_.back(), *stream);
  }
}

void Machine::add_sink(Task& task, StreamId stream) {
  task.role = Role::sink;
  task.done = lowered_.timeline[stream].origin;
  if (task.column->is<recipe::Pack>())
    sinks_[stream].records = static_cast<RecordSink*>(task.operation.get());
  else
    sinks_[stream].rules.push_back(static_cast<FiringSink*>(task.operation.get()));
}

void Machine::evaluate(std::span<const Range> ranges) {
  start_sinks(ranges);
  for (std::int64_t blocks = find_work(); blocks-- > 0;) {
    plan_block(blocks);
    run_block();
  }
}

std::vector<StreamId> Machine::overflowed() const {
  std::vector<StreamId> streams = lowered_.always_overflowing;
  for (const Blame& blame : lowered_.schedule.blames) {
    const Operation* const operation = tasks_[blame.column].operation.get();
    if (blame.for_products ? operation->products_overflowed : operation->overflowed) streams.push_back(blame.stream);
  }
  std::ranges::sort(streams);
  streams.erase(std::unique(streams.begin(), streams.end()), streams.end());
  return streams;
}

Range Machine::Task::mapped(const Edge& edge, Range range) const {
  return column->reach(&edge - edges.data()).of(range);
}

/// Whether a window does better to slide over the values before this one than to start afresh.
bool Machine::Task::slides_to(std::int64_t index) const {
  const auto* const window = std::get_if<recipe::Window>(&column->recipe);
  if (window == nullptr || index - window->rows >= done) return false;
  const Range held = edges[0].operand->buffer->held();
  const Range next = reach(edges[0], {done, done + 1});
  return held.first <= next.first && held.end >= next.end - 1;
}

void Machine::start_sinks(std::span<const Range> ranges) {
  double now = HUGE_VAL;
  for (const StreamId stream : lowered_.outputs)
    if (!ranges[stream].empty())
      now = std::min(now, static_cast<double>(ranges[stream].first) * lowered_.timeline[stream].interval.to_double());

  for (Task& task : tasks_) {
    task.wanted = {};
    if (task.role != Role::sink) continue;
    const StreamId stream = *served_stream(*task.column);
    task.wanted = ranges[stream];
    if (!task.wanted.empty()) task.done = task.wanted.first;
    static_cast<Sink&>(*task.operation).start(task.wanted);
    // A slow stream is only waiting for its next record. One that has fallen further behind has ended.
    const double due = static_cast<double>(task.done) + static_cast<double>(lowered_.timeline[stream].tail) + 2;
    task.is_open = !task.wanted.empty() || due >= now * task.column->rate;
  }
}

/// Gives the number of blocks that the work takes.
std::int64_t Machine::find_work() {
  double blocks = 0;
  std::int64_t longest = 0;
  for (std::size_t id = tasks_.size(); id-- > 0;) {
    Task& task = tasks_[id];
    const Range wanted = task.wanted;
    if (wanted.empty() || task.role == Role::constant) continue;
    if (wanted.end > last_safe_index)
      throw Error(Fault::run, fmt::format("the run has passed the limit of {} values in one stream", limits::records));
    if (task.role == Role::transient) task.done = wanted.first;
    if (task.role == Role::kept &&
        (wanted.first < task.buffer->held().first || (wanted.first > task.done && !task.slides_to(wanted.first)))) {
      task.buffer->restart(wanted.first);
      task.done = wanted.first;
    }
    const Range missing{task.done, wanted.end};
    if (missing.empty()) continue;
    blocks = std::max(blocks, std::floor(static_cast<double>(missing.size() - 1) / task.quota) + 1);
    longest = std::max(longest, missing.size());
    for (const Edge& edge : task.edges) edge.operand->wanted = hull(edge.operand->wanted, task.reach(edge, missing));
  }
  return static_cast<std::int64_t>(std::min(blocks, static_cast<double>(longest)));
}

/// Every column paces itself to finish with the last block, so that a long history is worked through in blocks too.
void Machine::plan_block(std::int64_t blocks_after) {
  for (Task& task : tasks_) {
    task.target = -endless;
    task.keep = task.is_open ? task.done : endless;
  }
  for (std::size_t id = tasks_.size(); id-- > 0;) {
    Task& task = tasks_[id];
    if (task.role == Role::constant || task.keep == endless) continue;

    std::int64_t next = task.done;
    if (!task.wanted.empty() && task.done < task.wanted.end) {
      const double later = std::rint(static_cast<double>(blocks_after) * task.quota);
      if (task.role != Role::transient && later < static_cast<double>(task.wanted.end - task.done))
        task.target = std::max(task.target, task.wanted.end - static_cast<std::int64_t>(later));
    } else if (task.role == Role::transient || (task.keep > next && !task.slides_to(task.keep))) {
      next = task.keep;
    }

    const bool advances = task.target > task.done;
    const Range range{next, advances ? task.target : next + 1};
    for (const Edge& edge : task.edges) {
      const Range read = task.reach(edge, range);
      edge.operand->keep = std::min(edge.operand->keep, read.first);
      if (advances && !read.empty()) edge.operand->target = std::max(edge.operand->target, read.end);
    }
  }
}

/// The Loads come first, those of each source together.
void Machine::run_block() {
  loadings_.clear();
  for (Task& task : tasks_) {
    if (task.target <= task.done) continue;
    const auto* const place = task.operation ? nullptr : &std::get<recipe::Load>(task.column->recipe);
    if (!loadings_.empty() && (place == nullptr || place->source != loadings_.front().place.source)) finish_loads();
    Block block = open_block(task);
    if (place != nullptr) {
      loadings_.push_back({*place, task.column->shape, block});
    } else {
      workspace_.release_scratch();
      task.operation->run(block);
      if (task.role != Role::sink) block.commit();
    }
    task.done = task.target;
  }
  if (!loadings_.empty()) finish_loads();
}

Block Machine::open_block(Task& task) {
  const Range range{task.done, task.target};
  const std::size_t operands = task.edges.size();
  if (slices_.size() < operands) slices_.resize(operands);
  Slice* slice = slices_.data();
  for (const Edge& edge : task.edges) *slice++ = edge.operand->buffer->slice(task.reach(edge, range));

  if (task.role == Role::transient) task.buffer->restart(range.first);
  if (task.role != Role::sink) task.buffer->open(range.size(), task.keep);
  return {range, static_cast<std::size_t>(range.size()), {slices_.data(), operands}, *task.buffer, workspace_};
}

void Machine::finish_loads() {
  load(input_, loadings_);
  for (Loading& loading : loadings_) loading.block.commit();
  loadings_.clear();
}

} // namespace rql::engine
