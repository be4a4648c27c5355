#include "core/engine/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/engine/buffer.hpp"
#include "core/host/python.hpp"

namespace rql::engine {
namespace {

constexpr ColumnId no_column = std::numeric_limits<ColumnId>::max();

/// A batch of all buffers together should fit a core's own cache...
constexpr double cache_bytes = 256 << 10;
/// ...unless columns would then average fewer values than this, too few to be worth a call...
constexpr double worthwhile_values = 1024;
/// ...or the slots of a wide column that are taken apart, or have a state to fetch, would each have fewer than this...
constexpr double worthwhile_rows = 128;
/// ...or a call into Python, which costs as much as NumPy takes for some ten thousand values, would have fewer than
/// this...
constexpr double worthwhile_in_python = 1 << 17;
/// ...but never takes more than so many times that.
constexpr double most_growth = 32;
/// A column of which few rows are written may take so many times as much.
constexpr double most_gated_growth = 48;
constexpr double most_batch_values = 1 << 20;
/// What an Evaluator keeps for a column besides its values.
constexpr double bookkeeping_bytes = 256;

/// Loads go first. Those of one source then lie together, and share one read of it.
void keep_needed(std::vector<Column>& columns, const std::vector<Blame>& blames, Schedule& schedule) {
  std::vector<bool> needed(columns.size());
  for (std::size_t id = columns.size(); id-- > 0;) {
    if (columns[id].is<recipe::Pack, recipe::Fire>()) needed[id] = true;
    if (needed[id])
      for (const View& operand : columns[id].operands) needed[operand.column] = true;
  }
  schedule.columns.reserve(std::count(needed.begin(), needed.end(), true));
  std::vector<ColumnId> places(columns.size(), no_column);
  std::vector<std::size_t> order;
  for (std::size_t id = 0; id < columns.size(); ++id)
    if (needed[id]) order.push_back(id);
  const auto others =
      std::ranges::stable_partition(order, [&](std::size_t id) { return columns[id].is<recipe::Load>(); });
  std::ranges::sort(order.begin(), others.begin(), {}, [&](std::size_t id) {
    return std::pair(columns[id].as<recipe::Load>()->source, columns[id].as<recipe::Load>()->slot);
  });
  for (const std::size_t id : order) {
    places[id] = static_cast<ColumnId>(schedule.columns.size());
    for (View& operand : columns[id].operands) operand.column = places[operand.column];
    schedule.columns.push_back(std::move(columns[id]));
  }
  for (const Blame& blame : blames)
    if (places[blame.column] != no_column)
      schedule.blames.push_back({places[blame.column], blame.stream, blame.for_products});
}

/// If one column must see all its rows, threads go through time together, and no other gains by jumping.
void allow_jumps(std::vector<Column>& columns, double longest_warm_up) {
  const auto could_jump = [&](const Column& column) {
    const auto* const recur = column.as<recipe::Recur>();
    if (recur == nullptr) return !column.remembers_all();
    const auto [frame, warm_up, fading] = recur->frames;
    return frame != 0 && static_cast<double>(frame + warm_up) <= longest_warm_up * column.rate;
  };
  if (!std::ranges::all_of(columns, could_jump)) return;
  for (Column& column : columns)
    if (auto* const recur = std::get_if<recipe::Recur>(&column.recipe)) recur->may_jump = true;
}

/// The most rows before a wanted one that a column with state has to be computed from; 0 if that is all or none.
std::int64_t rows_of_warm_up(const Column& column) {
  if (const auto* const summarise = column.as<recipe::Summarise>()) return summarise->windows.width - 1;
  if (const auto* const gather = column.as<recipe::Gather>()) return gather->blocks ? gather->last_of(0) : 0;
  const auto* const recur = column.as<recipe::Recur>();
  return recur != nullptr && recur->may_jump ? recur->frames.frame + recur->frames.warm_up : 0;
}

/// Which values of a column are in use at one moment, relative to the index that the moment falls on.
struct Use {
  double oldest = std::numeric_limits<double>::infinity();
  double newest = -std::numeric_limits<double>::infinity();
  /// The oldest that must be computed before the outputs can begin.
  double earliest = std::numeric_limits<double>::infinity();
  ColumnId reader = no_column;
  std::int64_t offset = 0;
  bool is_shared = false;

  double history() const { return std::max(0.0, newest - oldest); }
};

std::vector<Use> uses_of(const std::vector<Column>& columns) {
  std::vector<Use> uses(columns.size());
  for (auto id = static_cast<ColumnId>(columns.size()); id-- > 0;) {
    const Column& column = columns[id];
    if (uses[id].reader == no_column) uses[id] = {0, 0, 0};
    for (std::size_t operand = 0; operand < column.operands.size(); ++operand) {
      const Reach reach = column.reach(operand);
      const auto at = [&](double index, std::int64_t phase) {
        return (index * static_cast<double>(reach.ratio.operand) + static_cast<double>(phase)) /
                   static_cast<double>(reach.ratio.result) +
               static_cast<double>(reach.offset);
      };
      Use& use = uses[column.operands[operand].column];
      use.is_shared |= use.reader != no_column && (use.reader != id || use.offset != reach.offset);
      use.reader = id;
      use.offset = reach.offset;
      // The phases of a Resample lie within one of its own records, and a batch holds those anyway.
      const bool has_span = column.is<recipe::Window, recipe::WholeWindow, recipe::Pad, recipe::Operate>();
      const std::int64_t back = has_span ? reach.oldest_phase : 0;
      use.oldest = std::min(use.oldest, at(uses[id].newest, back));
      use.newest = std::max(use.newest, at(uses[id].newest, has_span ? reach.newest_phase : 0));
      use.earliest = std::min(use.earliest, at(uses[id].earliest, back - rows_of_warm_up(column)));
    }
  }
  return uses;
}

/// What a buffer has to serve.
struct Demand {
  Shape shape;
  double rate = 0;
  double history = 0;
  std::int64_t width = 1;
  /// See Column::likely_share().
  double share = 0;

  double value_bytes() const { return static_cast<double>((lane_bytes(shape.type) + shape.length) * width); }
};

/// A column that keeps one value in thousands is read long after it could be made: record 0 of `a - 3600` is the first
/// of `a`, yet is emitted an hour later. If it waited for that, a source that is read in order would hold the hour.
bool is_sparse(const std::vector<Column>& columns, const Column& column, double fastest_rate) {
  constexpr double thousands = 4096;
  return column.is<recipe::Resample, recipe::Window>() && column.rate * thousands <= fastest_rate &&
         column.rate < columns[column.operands[0].column].rate;
}

std::vector<Demand> place(Schedule& schedule, const std::vector<Use>& uses) {
  const std::vector<Column>& columns = schedule.columns;
  std::vector<Demand> demands;
  std::map<std::pair<Type, std::int64_t>, std::vector<std::uint32_t>> vacant;
  const auto vacant_for = [&](const Column& column) -> auto& { return vacant[{column.shape.type, column.width}]; };
  std::vector<bool> released(columns.size());
  double fastest_rate = 0;
  for (const Column& column : columns) fastest_rate = std::max(fastest_rate, column.rate);

  for (const Column& column : columns) {
    const Use& use = uses[schedule.placements.size()];
    const bool is_eager = column.has_state() || is_sparse(columns, column, fastest_rate);
    const bool is_transient = use.reader != no_column && !use.is_shared && columns[use.reader].is_aligned() &&
                              !column.is<recipe::Constant, recipe::Load, recipe::Window, recipe::Operate>() &&
                              !is_eager;
    auto buffer = static_cast<std::uint32_t>(demands.size());
    if (is_transient && !vacant_for(column).empty()) {
      buffer = vacant_for(column).back();
      vacant_for(column).pop_back();
    } else {
      demands.push_back({column.shape, 0, column.is<recipe::Constant>() ? 0 : use.history(), column.width});
    }
    schedule.placements.push_back({buffer, is_transient, is_eager});
    demands[buffer].rate = std::max(demands[buffer].rate, column.rate);
    demands[buffer].share = std::max(demands[buffer].share, column.likely_share());
    demands[buffer].shape.length = std::max(demands[buffer].shape.length, column.shape.length);

    for (const View& operand : column.operands) {
      const Schedule::Placement& placement = schedule.placements[operand.column];
      // A constant is repeated for as many values as its readers take.
      if (columns[operand.column].is<recipe::Constant>())
        demands[placement.buffer].rate = std::max(demands[placement.buffer].rate, column.rate);
      if (placement.is_transient && !released[operand.column])
        vacant_for(columns[operand.column]).push_back(placement.buffer);
      released[operand.column] = true;
    }
  }
  return demands;
}

/// For each batch. An aggregate of EVERY takes one more for the rows that began in the batch before.
int calls_into_python(const Column& column) {
  if (const auto* const call = column.as<recipe::Call>()) return host::is_in_python(call->function->library) ? 1 : 0;
  if (column.prepared() == nullptr || !host::is_in_python(column.prepared()->function().library)) return 0;
  return column.prepared()->site().covers_blocks ? 2 : 1;
}

double choose_step(const std::vector<Column>& columns, const std::vector<Demand>& demands, BatchSize size) {
  double fastest = 0;
  double values_a_second = 0;
  double worthwhile = 0;
  double for_python = 0;
  for (const Column& column : columns) {
    const auto slots = static_cast<double>(column.takes_slots_apart() ? column.operands[0].width : 0);
    fastest = std::max(fastest, column.rate);
    values_a_second += column.rate * std::max(slots, static_cast<double>(column.width)) * column.likely_share();
    worthwhile += std::max(worthwhile_values, worthwhile_rows * slots);
    if (column.is<recipe::Recur>() && column.taken_slots() != nullptr)
      worthwhile += worthwhile_rows * static_cast<double>(column.width - 1);
    if (const int calls = calls_into_python(column); calls > 0 && column.rate > 0)
      for_python = std::max(for_python, calls * worthwhile_in_python / column.rate / static_cast<double>(column.width));
  }
  if (fastest == 0) return 1;
  if (size.rows > 0) return static_cast<double>(size.rows) / fastest;

  double bytes_a_second = 0;
  for (const Demand& demand : demands) bytes_a_second += demand.rate * demand.value_bytes() * demand.share;
  const double least = (size.bytes > 0 ? static_cast<double>(size.bytes) : cache_bytes) / bytes_a_second;
  double step = std::clamp(std::max(worthwhile / values_a_second, for_python), least, most_growth * least);
  // Events may be far rarer than the guess, and short batches would then be all overhead. But in time they touch every
  // row.
  double widest_gated = 0;
  for (const Demand& demand : demands)
    if (demand.share < 1) widest_gated = std::max(widest_gated, demand.rate * demand.value_bytes());
  if (widest_gated > 0)
    step = std::max(step, std::min(8 * step, most_gated_growth * least * bytes_a_second / widest_gated));
  // A power of two leaves no part of a vector over.
  return std::exp2(std::floor(std::log2(std::clamp(step * fastest, 1.0, most_batch_values)))) / fastest;
}

/// Wide rows at a lower rate than the input's, as those of a spectrum are, take real work to make, and do not count.
bool gathers_events(const std::vector<Column>& columns) {
  double input_rate = 0;
  for (const Column& column : columns)
    if (column.is<recipe::Load>()) input_rate = std::max(input_rate, column.rate);
  return std::ranges::any_of(columns, [&](const Column& column) {
    return column.is<recipe::Gather>() && column.width > 1 && column.rate >= input_rate &&
           columns[column.operands[0].column].is_gated;
  });
}

/// What a column's operation holds besides its buffer.
double state_bytes(const Column& column) {
  double of_one_slot = column.prepared() != nullptr ? column.prepared()->instance_bytes() : 0;
  if (const auto* const window = column.as<recipe::Window>();
      window != nullptr && (window->aggregate == Aggregate::min || window->aggregate == Aggregate::max))
    of_one_slot = static_cast<double>(window->rows) * static_cast<double>(lane_bytes(column.shape.type));
  if (const auto* const gather = column.as<recipe::Gather>(); gather != nullptr && column.taken_slots() == nullptr) {
    const std::int64_t held =
        gather->blocks && !gather->takes_pieces() ? gather->last_of(0) + 1 : recipe::Gather::piece;
    const double arguments = static_cast<double>(column.operands.size() - 2);
    return of_one_slot + static_cast<double>(column.width) *
                             (bookkeeping_bytes + 1.5 * arguments * sizeof(double) * static_cast<double>(held));
  }
  if (const auto* const taken = column.taken_slots())
    return of_one_slot + static_cast<double>(column.operands[0].width) * taken->bytes_for_each;
  if (!column.takes_slots_apart()) return of_one_slot;
  const Reach reach = column.reach(0);
  const double history =
      static_cast<double>(reach.newest_phase - reach.oldest_phase) / static_cast<double>(reach.ratio.result);
  return static_cast<double>(column.operands[0].width) *
         (bookkeeping_bytes + of_one_slot + 1.5 * history * sizeof(double));
}

} // namespace

Schedule make_schedule(std::vector<Column> columns, const std::vector<Blame>& blames, BatchSize batch,
                       double longest_warm_up) {
  Schedule schedule;
  keep_needed(columns, blames, schedule);
  columns = {};
  allow_jumps(schedule.columns, longest_warm_up);
  const std::vector<Use> uses = uses_of(schedule.columns);
  const std::vector<Demand> demands = place(schedule, uses);
  schedule.step = choose_step(schedule.columns, demands, batch);
  schedule.gathers_events = gathers_events(schedule.columns);

  for (std::size_t id = 0; id < uses.size(); ++id) {
    const Column& column = schedule.columns[id];
    schedule.bytes += bookkeeping_bytes + state_bytes(column);
    schedule.has_eager_columns |= schedule.placements[id].is_eager;
    schedule.has_recurrences |= column.remembers_all();
    if (column.rate > 0)
      schedule.warm_up = std::max(schedule.warm_up, (uses[id].newest - uses[id].earliest) / column.rate);
  }
  for (const Demand& demand : demands) {
    // A Buffer keeps half as much again free.
    const double values = std::ceil(1.5 * demand.history + demand.rate * schedule.step);
    schedule.bytes += values * demand.value_bytes();
    schedule.buffers.push_back({demand.shape.type, demand.width, static_cast<std::int64_t>(std::min(values, 0x1p62))});
  }
  require_within_limit(schedule.bytes);
  return schedule;
}

} // namespace rql::engine
