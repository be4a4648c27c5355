#include "core/engine/program.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/engine/lowered.hpp"
#include "core/engine/lowering/streams.hpp"
#include "core/engine/selection/gating.hpp"
#include "core/engine/selection/selection.hpp"
#include "core/engine/simd/kernels.hpp"

namespace rql::engine {
namespace {

/// The records that one call reads and packs should stay in the cache until they are written, in one large piece.
constexpr double share_unit_bytes = 2 << 20;
/// If a pass has said how large a batch is, a share unit keeps this proportion to it.
constexpr double share_unit_bytes_for_each_batch_byte = 8;
/// But with many outputs it matters more that each gets enough for a write to be worth its system call.
constexpr double share_unit_bytes_for_each_output = 64 << 10;

/// That has a limit, which only tens of thousands of outputs raise: each would otherwise get a few records a write.
double most_share_unit_bytes(std::size_t outputs) {
  return std::clamp<double>(static_cast<double>(outputs) * (2 << 10), 16 << 20, 256 << 20);
}

/// The bytes that a column moves between records and its values, for each value.
double traffic(const Column& column) {
  if (const auto* const load = std::get_if<recipe::Load>(&column.recipe))
    return static_cast<double>(load->record_bytes * column.width) / static_cast<double>(load->slots);
  if (column.is<recipe::Fire>()) return 1;
  double bytes = 0;
  if (column.is<recipe::Pack>())
    for (const View& field : column.operands) bytes += static_cast<double>(field.shape.bytes() * field.width);
  return bytes * column.likely_share();
}

/// A whole number of records of the fastest stream that is read or output, and if it can be, of batches too.
Fraction choose_share_unit(const Timetable& timetable, const Schedule& schedule, std::span<const StreamId> outputs,
                           BatchSize batch) {
  std::vector<bool> used(timetable.size());
  for (const StreamId output : outputs) used[output] = true;
  Fraction shortest = 0;
  for (StreamId stream = timetable.size(); stream-- > 0;) {
    if (!used[stream]) continue;
    if (shortest == 0 || timetable[stream].interval < shortest) shortest = timetable[stream].interval;
    for (const Timetable::Operand& operand : timetable[stream].operands) used[operand.stream] = true;
  }
  if (shortest == 0) return 1;

  double bytes_a_second = 1 / shortest.to_double();
  for (const Column& column : schedule.columns) bytes_a_second += column.rate * traffic(column);
  const double least =
      batch.bytes > 0 ? share_unit_bytes_for_each_batch_byte * static_cast<double>(batch.bytes) : share_unit_bytes;
  const double bytes = std::max(least, share_unit_bytes_for_each_output * static_cast<double>(outputs.size()));
  const double batches = std::ceil(bytes / bytes_a_second / schedule.step);
  const double seconds = std::min(batches * schedule.step, most_share_unit_bytes(outputs.size()) / bytes_a_second);
  return shortest * Fraction(std::max<std::int64_t>(1, std::llround(seconds / shortest.to_double())));
}

std::unique_ptr<const Lowered> make_lowered(const plan::Plan& plan, const host::Functions& functions,
                                            const ColumnPasses& passes, std::span<const Output> outputs,
                                            std::span<const ConstantSource> constants, const Tuning& tuning) {
  std::vector<StreamId> constant_streams;
  for (const ConstantSource& constant : constants) constant_streams.push_back(constant.stream);
  std::vector<StreamId> output_streams;
  for (const Output& output : outputs) output_streams.push_back(output.stream);

  Timetable timetable(plan, constant_streams);
  host::ColumnCalls calls(functions);
  std::optional columns = lower(plan, calls, timetable, outputs, constants, tuning.is_live);
  if (passes) passes(*columns, calls);
  const BatchSize batch{tuning.batch, columns->integer(columns->operands(columns->root())[0], Key::batch_bytes)};
  Graph graph = select_kernels(*columns, plan, calls, tuning.profiler);
  columns.reset();
  std::vector<Column> kernels = graph.take_columns();
  std::vector<Blame> blames = graph.blames();
  gate_columns(kernels, blames);
  Schedule schedule = make_schedule(std::move(kernels), blames, batch, tuning.longest_warm_up);
  const Fraction share_unit = choose_share_unit(timetable, schedule, output_streams, batch);
  return std::make_unique<Lowered>(Lowered{std::move(timetable), std::move(schedule), std::move(output_streams),
                                           graph.always_overflowing(), share_unit, &kernels_for(tuning.simd)});
}

} // namespace

Program::Program(const plan::Plan& plan, const host::Functions& functions, const ColumnPasses& passes,
                 std::span<const Output> outputs, std::span<const ConstantSource> constants, const Tuning& tuning)
    : lowered_(make_lowered(plan, functions, passes, outputs, constants, tuning)) {}

Program::Program(Program&&) noexcept = default;
Program::~Program() = default;

std::int64_t Program::first(StreamId stream) const { return lowered_->timetable[stream].first; }

bool Program::has_eager_columns() const { return lowered_->schedule.has_eager_columns; }

bool Program::has_recurrences() const { return lowered_->schedule.has_recurrences; }

bool Program::gathers_events() const { return lowered_->schedule.gathers_events; }

std::vector<Range> Program::needs(std::span<const Range> ranges) const {
  // Streams tell where the input must reach for the records to exist, and columns what is in fact read. A column that
  // two streams share is computed between their ranges too, so neither answer holds the other.
  const Timetable& timetable = lowered_->timetable;
  std::vector<Range> needed(timetable.size());
  for (const StreamId output : lowered_->outputs) needed[output] = ranges[output];
  timetable.add_needs(needed);
  for (StreamId stream = 0; stream < needed.size(); ++stream)
    if (!timetable[stream].is_read) needed[stream] = {};

  const std::vector<Column>& columns = lowered_->schedule.columns;
  std::vector<Range> wanted(columns.size());
  for (std::size_t id = columns.size(); id-- > 0;) {
    const Column& column = columns[id];
    if (const StreamId* const stream = served_stream(column)) wanted[id] = ranges[*stream];
    if (!wanted[id].empty()) wanted[id].first = column.start_for(wanted[id].first);
    if (const auto* const load = std::get_if<recipe::Load>(&column.recipe))
      needed[load->source] = hull(needed[load->source], wanted[id]);
    for (std::size_t operand = 0; operand < column.operands.size(); ++operand) {
      Range& range = wanted[column.operands[operand].column];
      range = hull(range, column.reads(operand, wanted[id]));
    }
  }
  return needed;
}

std::vector<std::int64_t> Program::ends(std::span<const std::int64_t> lengths) const {
  return lowered_->timetable.ends(lengths, {});
}

std::vector<std::int64_t> Program::ends(std::span<const std::int64_t> lengths,
                                        std::span<const std::int64_t> final_ends) const {
  return lowered_->timetable.ends(lengths, final_ends);
}

Fraction Program::share_unit() const { return lowered_->share_unit; }

double Program::warm_up() const { return lowered_->schedule.warm_up; }

std::int64_t Program::evaluator_bytes() const {
  const double for_many_outputs = most_share_unit_bytes(lowered_->outputs.size()) - most_share_unit_bytes(0);
  return static_cast<std::int64_t>(lowered_->schedule.bytes + for_many_outputs);
}

} // namespace rql::engine
