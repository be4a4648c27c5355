// A call asks for a range of each output. The machine works out what that needs of every column, cuts the work into
// batches that fit the cache, and computes each batch column by column, operands first.
//
// Take `SELECT SUMC(2*x : 3) STREAM out FROM a`, with batches of 4 values, and a first call for records 10 to 17. The
// columns are L = Load, D = 2*L, W = Window(D, 3) and P = Pack(W). Below, 8..18 leaves out the 18.
//
//   find_work() sweeps once from P back to L, and gives each column what its readers lack:
//
//     wanted      P 10..18    W 10..18    D 8..18     L 8..18      The longest takes three batches.
//
//   plan_batch() sweeps back once for each batch. Every column paces itself to end with the last batch, so a long
//   history is worked through in batches too. A column also gets as far as its readers need, and learns what to keep:
//
//     batch 1     P -         W -         D 8..10     L 8..10
//     batch 2     P 10..14    W 10..14    D 10..14    L 10..14     D keeps from 8 on
//     batch 3     P 14..18    W 14..18    D 14..18    L 14..18     D keeps from 12 on
//
// A call for 18..26 finds 16 and 17 in D's buffer, so it loads only from 18 on. A call for 100..108 moves every column
// to a new place, and is like the first.
//
// A column with state, a Recur or a Summarise, cannot start just anywhere: Column::start_for() says where. Had D been
// `ema(x, 0.5)`, the first call would have computed it from 0, and dropped 0..8 batch by batch. Left alone, such a
// column would also wait until a reader wants it, while its input piles up. So catch_up() takes it as far as the
// sources allow, and tells the caller which of their records are still needed.
//
// A column that looks ahead has Bounds, and reads no row outside them. Their end is that of a stream, not of the
// columns that it happens to read, so that no optimisation can move it. It is `endless` until note_ends() says
// otherwise.
//
// This file only plans. A BatchRunner computes each batch, and the Relay lets several threads run a few at once. So a
// batch may be planned before the last one is computed, and planning never looks at a buffer.
//
// Invariants, checked in debug builds:
//  1. A batch of a kept column begins where its buffer ends.
//  2. Whatever a batch reads is in its operand's buffer.
//  3. When a call returns, every column has got to the end of what was wanted of it.
#include "core/engine/machine.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::engine {
namespace {

/// Past the limit, yet far enough from the end of 64 bits that adding an offset cannot wrap.
constexpr std::int64_t last_safe_index = limits::records + limits::records / 2;

} // namespace

Machine::Machine(const Lowered& lowered, RecordSupplier& supplier)
    : lowered_(lowered), supplier_(supplier), relay_(lowered.schedule.columns.size()) {
  const Schedule& schedule = lowered.schedule;
  std::size_t edges = 0;
  for (const Column& column : schedule.columns) edges += column.operands.size();
  // These lists point into one another, so none may move.
  edges_.reserve(edges);
  tasks_.reserve(schedule.columns.size());

  for (const Column& column : schedule.columns) {
    const auto [buffer, is_transient, is_eager] = schedule.placements[tasks_.size()];
    for (const View& operand : column.operands) edges_.push_back({&tasks_[operand.column], operand.offset});
    const Role role = column.is<recipe::Constant>() ? Role::constant : is_transient ? Role::transient : Role::kept;
    tasks_.push_back({&column, static_cast<ColumnId>(tasks_.size()), buffer,
                      std::span(edges_).last(column.operands.size()), column.rate * schedule.step, role,
                      column.is_aligned(), column.has_state(), is_eager, make_operation(column)});
    if (const StreamId* const stream = served_stream(column)) add_outlet(tasks_.back(), *stream);
    if (column.has_state()) move(tasks_.back(), column.start_for(0));
    if (const Bounds* const bounds = column.bounds(); bounds != nullptr && bounds->stream)
      bounded_.push_back(&tasks_.back());
  }
  if (!bounded_.empty()) final_ends_.assign(lowered.timetable.size(), endless);
}

void Machine::look_back(std::int64_t frames) {
  frames_back_ = frames;
  for (Task& task : tasks_)
    if (const auto* const recur = task.column->as<recipe::Recur>(); recur != nullptr && recur->frames.fading != 0)
      task.look_back = saturated(Wide{frames} * recur->frames.frame);
}

std::shared_ptr<Machine> Machine::looking_further_back() const {
  auto fresh = std::make_shared<Machine>(lowered_, supplier_);
  fresh->look_back(2 * frames_back_ + 1);
  fresh->note_ends(final_ends_);
  for (const Task& task : tasks_) {
    if (!task.operation) continue;
    fresh->tasks_[task.id].operation->overflowed = task.operation->overflowed;
    fresh->tasks_[task.id].operation->products_overflowed = task.operation->products_overflowed;
  }
  return fresh;
}

void Machine::note_ends(std::span<const std::int64_t> ends) {
  if (bounded_.empty()) return;
  final_ends_.assign(ends.begin(), ends.end());
  for (Task* const task : bounded_) task->end = ends[*task->column->bounds()->stream];
}

void Machine::add_outlet(Task& task, StreamId stream) {
  task.role = Role::outlet;
  task.done = lowered_.timetable[stream].first;
  if (task.column->is<recipe::Pack>())
    places_[stream].records = outlets_.size();
  else
    places_[stream].rules.push_back(outlets_.size());
  outlets_.push_back(&task);
}

void Machine::evaluate(Thread& thread, std::span<const Range> ranges, std::vector<Outcome>& outcomes) {
  for (Task& task : tasks_) task.wanted = {};
  start_outlets(ranges, outcomes);
  work(thread);
  // While a gap lasts, as that of a dead channel may for ever, going on from here beats jumping and going back again.
  const auto is_in_gap = [](const Task& task) { return task.operation && task.operation->is_in_gap; };
  if (frames_back_ != 0 && std::ranges::none_of(tasks_, is_in_gap)) look_back(0);
}

std::vector<std::int64_t> Machine::catch_up(Thread& thread, std::span<const std::int64_t> next,
                                            std::span<const std::int64_t> available) {
  const auto find_keeps = [&] {
    for (Task& task : tasks_) {
      task.wanted = {};
      task.due = -endless;
    }
    plan_batch(0);
  };
  knows_ends_ = true;
  for (Task* const outlet : outlets_) {
    const std::int64_t index = next[*served_stream(*outlet->column)];
    outlet->is_open = index != endless;
    if (outlet->is_open) outlet->done = std::max(outlet->done, index);
  }
  find_keeps();
  find_due(available);
  work(thread);
  find_keeps();

  std::vector<std::int64_t> oldest(available.size(), endless);
  for (const Task& task : tasks_)
    if (const auto* const load = task.column->as<recipe::Load>(); load != nullptr && task.keep != endless)
      oldest[load->source] = std::min(oldest[load->source], task.next_for(task.keep));
  return oldest;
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

/// The index that must be computed next, if the values from this one on are to be had. It is `done` unless the column
/// has to go back, or does better to jump ahead.
std::int64_t Task::next_for(std::int64_t index) const {
  if (role == Role::outlet) return done;
  if (role == Role::transient) return index;
  const std::int64_t start = has_state ? column->start_for(index - look_back) : index;
  const bool is_lost = index < held_from || start < started;
  return !is_lost && (start <= done || slides_to(index)) ? done : start;
}

/// Whether a window does better to slide over the values before this one than to start afresh.
bool Task::slides_to(std::int64_t index) const {
  const auto* const window = column->as<recipe::Window>();
  if (window == nullptr || column->is_gated || window->step != 1 || index - window->rows >= done) return false;
  const Task& operand = *edges[0].operand;
  const Range next = reach(edges[0], {done, done + 1});
  return operand.held_from <= next.first && operand.done >= next.end - 1;
}

void Machine::move(Task& task, std::int64_t index) {
  if (index == task.done) return;
  task.started = task.held_from = task.done = index;
  task.newest = nullptr;
  if (task.role == Role::kept)
    for (BatchRunner& runner : runners_) runner.forget(task, index);
}

void Machine::start_outlets(std::span<const Range> ranges, std::vector<Outcome>& outcomes) {
  double now = HUGE_VAL;
  for (const StreamId stream : lowered_.outputs)
    if (!ranges[stream].empty())
      now = std::min(now, static_cast<double>(ranges[stream].first) * lowered_.timetable[stream].interval.to_double());

  outcomes.resize(outlets_.size());
  for (std::size_t place = 0; place < outlets_.size(); ++place) {
    Task& task = *outlets_[place];
    const StreamId stream = *served_stream(*task.column);
    task.wanted = ranges[stream];
    if (!task.wanted.empty()) task.done = task.wanted.first;
    static_cast<Outlet&>(*task.operation).start(task.wanted, outcomes[place]);
    if (knows_ends_) {
      task.is_open |= !task.wanted.empty();
      continue;
    }
    // A slow stream is only waiting for its next record. One that has fallen further behind has ended.
    const double due = static_cast<double>(task.done) + static_cast<double>(lowered_.timetable[stream].tail) + 2;
    task.is_open = !task.wanted.empty() || due >= now * task.column->rate;
  }
}

/// Sweeps forward, for once: how far can each column get with what the sources have? One that reads no source holds up
/// no input, and is left alone.
void Machine::find_due(std::span<const std::int64_t> available) {
  std::vector<std::int64_t> ends(tasks_.size(), endless);
  // A column may have rows beyond an end of its stream that has not come to light yet, as one side of a join does.
  if (!bounded_.empty()) {
    const std::vector<std::int64_t> certain = lowered_.timetable.ends(available, final_ends_);
    for (const Task* const task : bounded_)
      if (const std::int64_t end = certain[*task->column->bounds()->stream]; end != endless)
        ends[task->id] = task->column->reach(0).first_reading(end + task->edges[0].offset);
  }
  for (std::size_t id = 0; id < tasks_.size(); ++id) {
    Task& task = tasks_[id];
    if (const auto* const load = task.column->as<recipe::Load>()) ends[id] = available[load->source];
    for (std::size_t operand = 0; operand < task.edges.size(); ++operand)
      if (const std::int64_t end = ends[task.edges[operand].operand - tasks_.data()]; end != endless)
        ends[id] = std::min(ends[id], task.column->reach(operand).first_reading(end));

    if (!task.is_eager || task.keep == endless || ends[id] == endless) continue;
    move(task, task.next_for(task.keep));
    task.due = ends[id];
  }
}

Relay::Progress& Machine::Thread::plan(std::int64_t batches_after) {
  machine_.supplier_.poll();
  if (runner_ == nullptr) runner_ = &machine_.runners_.emplace_back(machine_.lowered_, machine_.supplier_);
  machine_.plan_batch(batches_after);
  machine_.take_steps(runner_->steps);
  return runner_->progress;
}

void Machine::work(Thread& thread) {
  relay_.lead(find_work(), thread);
  assert(std::ranges::all_of(tasks_, [](const Task& task) {
    return task.role == Role::constant || task.wanted.empty() || task.done >= task.wanted.end;
  }));
}

/// Gives the number of batches that the work takes.
std::int64_t Machine::find_work() {
  double batches = 0;
  std::int64_t longest = 0;
  for (std::size_t id = tasks_.size(); id-- > 0;) {
    Task& task = tasks_[id];
    if (task.role == Role::constant) continue;
    // A reader that lags, and that this call does not serve, needs older values. After catch_up() the sources may have
    // let go of what they were made from, so the column must not jump ahead and drop them.
    const std::int64_t kept = knows_ends_ && task.role == Role::kept ? task.keep : endless;
    if (!task.wanted.empty()) move(task, task.next_for(std::min(task.wanted.first, kept)));
    if (task.due > task.done) task.wanted = hull(task.wanted, {task.done, task.due});
    const Range missing{task.done, task.wanted.end};
    if (task.wanted.empty() || missing.empty()) continue;
    if (missing.end > last_safe_index)
      throw Error(Fault::run, fmt::format("the run has passed the limit of {} values in one stream", limits::records));

    batches = std::max(batches, std::floor(static_cast<double>(missing.size() - 1) / task.quota) + 1);
    longest = std::max(longest, missing.size());
    for (const Task::Edge& edge : task.edges)
      edge.operand->wanted = hull(edge.operand->wanted, task.reach(edge, missing));
  }
  return static_cast<std::int64_t>(std::min(batches, static_cast<double>(longest)));
}

void Machine::plan_batch(std::int64_t batches_after) {
  for (Task& task : tasks_) {
    task.target = -endless;
    task.keep = task.is_open ? task.done : endless;
  }
  for (std::size_t id = tasks_.size(); id-- > 0;) {
    Task& task = tasks_[id];
    if (task.role == Role::constant || task.keep == endless) continue;

    std::int64_t next = task.done;
    if (!task.wanted.empty() && task.done < task.wanted.end) {
      // Rounding down would let a slow column run early, and pull half of its record's input into one batch. The
      // slack keeps a product that is meant to be whole from rounding up.
      const double later = std::ceil(static_cast<double>(batches_after) * task.quota * (1 - 1e-12));
      if (task.role != Role::transient && later < static_cast<double>(task.wanted.end - task.done))
        task.target = std::max(task.target, task.wanted.end - static_cast<std::int64_t>(later));
    } else {
      next = task.next_for(task.keep);
    }

    const bool advances = task.target > task.done;
    const Range range{next, advances ? task.target : next + 1};
    for (const Task::Edge& edge : task.edges) {
      const Range read = task.reach(edge, range);
      edge.operand->keep = std::min(edge.operand->keep, read.first);
      if (advances && !read.empty()) edge.operand->target = std::max(edge.operand->target, read.end);
    }
  }
}

/// Lists what the planned batch computes or reads, and counts it as done.
void Machine::take_steps(std::vector<Step>& steps) {
  steps.clear();
  for (Task& task : tasks_) {
    if (task.target == -endless) continue;
    const Range range{task.done, std::max(task.done, task.target)};
    if (!range.empty() || task.role == Role::kept || task.role == Role::constant)
      steps.push_back({&task, range, task.keep});
    if (!range.empty()) task.held_from = std::clamp(task.keep, std::min(task.held_from, task.done), task.done);
    task.done = range.end;
  }
}

} // namespace rql::engine
