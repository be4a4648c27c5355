#include "core/engine/batch_runner.hpp"

#include <algorithm>
#include <cassert>

namespace rql::engine {

BatchRunner::BatchRunner(const Lowered& lowered, RecordSupplier& supplier)
    : load_columns_(std::ranges::count_if(lowered.schedule.columns, &Column::is<recipe::Load>)),
      workspace_(*lowered.kernels, supplier) {
  buffers_.reserve(lowered.schedule.buffers.size());
  for (const auto& [type, width, values] : lowered.schedule.buffers)
    buffers_.emplace_back(type, width, values, workspace_.budget);
}

/// All the Loads take one turn together, so the supplier is read by one thread at a time.
void BatchRunner::run(Relay::Leg& leg) {
  const auto others = std::ranges::find_if(steps, [&](const Step& step) { return step.task->id >= load_columns_; });
  if (!leg.await(load_columns_ - 1)) return;
  load_sources({steps.begin(), others});
  leg.pass(load_columns_ - 1);
  for (const Step& step : std::span(others, steps.end())) {
    if (!leg.await(step.task->id)) return;
    compute(step);
    leg.pass(step.task->id);
  }
}

/// Those of one source lie together, and share one read of it.
void BatchRunner::load_sources(std::span<const Step> loads) {
  Profiler::Counter* time = nullptr;
  const auto finish_source = [&] {
    const Stopwatch stopwatch(time);
    load(workspace_.supplier, loadings_);
    for (Loading& loading : loadings_) loading.commit();
    loadings_.clear();
  };
  for (const Step& step : loads) {
    const Range range = ready_buffer(step);
    if (range.empty()) continue;
    const recipe::Load& place = *step.task->column->as<recipe::Load>();
    if (!loadings_.empty() && place.source != loadings_.front().place.source) finish_source();
    time = step.task->column->time;
    loadings_.push_back({place, step.task->column->shape, open_batch(step, range)});
  }
  if (!loadings_.empty()) finish_source();
}

void BatchRunner::compute(const Step& step) {
  const Stopwatch stopwatch(step.task->column->time);
  const Range range = ready_buffer(step);
  if (range.empty()) return;
  Batch batch = open_batch(step, range);
  workspace_.release_scratch();
  step.task->operation->run(batch);
  if (step.task->role != Role::outlet) batch.commit();
}

/// Gives the column's buffer the history that this batch reads, and says what is left to compute.
Range BatchRunner::ready_buffer(const Step& step) {
  Task& task = *step.task;
  Buffer& buffer = buffers_[task.buffer];
  if (task.role == Role::constant) return {buffer.held().end, std::max(buffer.held().end, step.range.end)};
  if (task.role == Role::outlet) return step.range;
  if (task.newest == nullptr)
    buffer.restart(step.range.first);
  else if (task.newest != &buffer)
    buffer.copy_from(*task.newest, step.keep);
  if (task.role == Role::kept && !step.range.empty()) task.newest = &buffer;
  return step.range;
}

Batch BatchRunner::open_batch(const Step& step, Range range) {
  const Task& task = *step.task;
  const std::size_t operands = task.edges.size();
  if (slices_.size() < operands) slices_.resize(operands);
  Slice* slice = slices_.data();
  for (const Task::Edge& edge : task.edges) {
    const Range read = task.reach(edge, range);
    const Buffer& operand = buffers_[edge.operand->buffer];
    assert(read.empty() || hull(read, operand.held()) == operand.held());
    *slice++ = operand.slice(read);
  }

  Buffer& buffer = buffers_[task.buffer];
  assert(task.role == Role::outlet || buffer.held().end == range.first);
  if (task.role != Role::outlet) buffer.open(range.size(), step.keep);
  return {range,
          static_cast<std::size_t>(range.size() * task.column->width),
          {slices_.data(), operands},
          buffer,
          workspace_,
          task.end};
}

} // namespace rql::engine
