// Makes the cost of wide work go with the records that exist, and not with the length of the input.
//
// A Mask, a Gather and the Pack of a sparse stream look at their operands only where a gate is open. One sweep from the
// readers back to the sources finds the columns of which no other rows are wanted:
//
//     around(x)  ->  Mask(r)  ->  times 2  ->  Mask(r)  ->  Pack under r
//
// becomes `around(x)` under r, `times 2` under r, and the Pack. A gated column has a place for every row, so indices
// and history work as ever, but it writes only those that are wanted. Narrow arithmetic is quicker on whole batches, so
// it is gated only where that lets a costly column before it be.
//
// A sweep the other way goes first. It finds the columns that are sure to be NULL wherever some gate is shut, which
// serves three ends:
//
//   - Where such a column folds wide rows into a narrow one, a Mask after it changes no value, but lets it be gated
//     even if its readers want every row, as those of a join do.
//   - If such a column is itself a gate, as that of a second WHERE is, it is open only where the first is. Readers that
//     want either of the two are then all served under the first.
//   - A recurrence or a sliding aggregate needs all the rows of its arguments. But if those are such columns, it knows
//     the shut rows without being shown them, and can go under their gate.
#include "core/engine/selection/gating.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/host/kernel.hpp"

namespace rql::engine {
namespace {

/// Row n of a column is under this gate if the view's row n is open.
using Gate = std::optional<View>;

bool has_plain_values(const Column& column) {
  return column.shape.type != Type::string && column.shape.type != Type::rational;
}

bool can_be_gated(const Column& column) {
  return has_plain_values(column) && column.is<recipe::Convert, recipe::Apply, recipe::Fuse, recipe::Call, recipe::Pick,
                                               recipe::Stack, recipe::Spread, recipe::Fold, recipe::Across,
                                               recipe::Resample, recipe::Pad, recipe::Operate, recipe::Mask>();
}

/// Null unless it is a plugin's aggregate with a result in every row.
const recipe::Summarise* sliding_aggregate(const Column& column) {
  const auto* const summarise = column.as<recipe::Summarise>();
  const bool slides = summarise != nullptr && summarise->prepared && summarise->windows.step == 1 &&
                      !summarise->prepared->site().covers_blocks;
  return slides ? summarise : nullptr;
}

/// Such a column works through its whole window for each row, and gains nothing from having seen the row before.
bool starts_each_row_afresh(const Column& column) {
  constexpr std::int64_t long_sum = 512;
  if (const auto* const window = column.as<recipe::Window>())
    return !is_exact(column.shape.type) && window->step == 1 && window->rows * column.width >= long_sum &&
           (window->aggregate == Aggregate::sum || window->aggregate == Aggregate::avg);
  return sliding_aggregate(column) != nullptr && column.prepared()->facts().spectral_sum;
}

/// Whether it has state, and would be much quicker without the rows in which its arguments are NULL.
bool gains_from_gaps(const Column& column) {
  constexpr std::int64_t long_window = 64;
  if (!column.has_state() || column.operands.empty() || !has_plain_values(column)) return false;
  const bool is_wide = column.operands[0].width > 1;
  // Closing up the rows does away with frames. That changes no bit if all but the last value fade at once.
  if (const auto* const recur = column.as<recipe::Recur>())
    return is_wide && recur->prepared->skips_nulls() && (recur->frames.frame == 0 || recur->frames.fading == 1);
  const recipe::Summarise* const sliding = sliding_aggregate(column);
  if (sliding == nullptr) return false;
  // One signal slides about as fast as it is read, unless the function looks at all the values of each window.
  const bool sees_window = sliding->prepared->skips_nulls() && !sliding->prepared->ends_early();
  return is_wide || (sees_window && sliding->windows.width >= long_window);
}

/// The position of the gate among the operands. It governs those before it.
std::optional<std::size_t> place_of_gate(const Column& column) {
  if (column.is<recipe::Gather>()) return column.operands.size() - 2;
  if (column.is<recipe::Mask>()) return 1;
  if (column.is_gated && column.is_aligned()) return column.operands.size() - 1;
  return std::nullopt;
}

/// A plugin's aggregate need not give NULL for NULLs, as `count` does not. So it is asked, with a row in which each
/// argument is NULL unless it is a constant.
bool gives_null_for_nulls(const Column& across, const std::vector<Column>& columns) {
  const auto slots = static_cast<std::size_t>(across.operands[0].width);
  std::vector<std::vector<double>> values;
  std::vector<std::vector<std::uint8_t>> masks;
  std::vector<RqlColumn> arguments;
  for (const View& operand : across.operands) {
    if (operand.shape.type == Type::string) return false;
    double* const row = values.emplace_back(slots).data();
    std::uint8_t* const valid = masks.emplace_back(slots).data();
    arguments.push_back({row, valid, nullptr, 1});
    const auto* const constant = columns[operand.column].as<recipe::Constant>();
    if (constant == nullptr) continue;
    if (operand.shape.type != Type::float64) return false;
    for (std::size_t slot = 0; slot < slots; ++slot)
      if (const double* const value = std::get_if<double>(&constant->row[slot % constant->row.size()])) {
        row[slot] = *value;
        valid[slot] = 1;
      }
  }
  const auto results = static_cast<std::size_t>(across.width);
  std::vector<double> room(results);
  std::vector<std::uint8_t> valid(results);
  const std::int64_t width = across.operands[0].width;
  host::Kernel kernel(*across.as<recipe::Across>()->prepared);
  return kernel.call({results, 0, slots, width - 1, width}, arguments, {room.data(), valid.data()}) &&
         std::ranges::count(valid, 0) == across.width;
}

/// For each column, the gate outside which it is sure to be NULL, if there is one.
class NullRows {
public:
  explicit NullRows(const std::vector<Column>& columns) {
    for (const Column& column : columns) gates_.push_back(gate_of(column, columns));
  }

  Gate of(View view) const {
    const Gate& gate = gates_[view.column];
    return gate ? Gate(gate->shifted(view.offset)) : std::nullopt;
  }

  /// The gate that all of them have, if there is one.
  Gate of_all(std::span<const View> views) const {
    const Gate gate = of(views.front());
    return std::ranges::all_of(views, [&](const View& view) { return of(view) == gate; }) ? gate : std::nullopt;
  }

  /// Whether `inner` is sure to be open only where `outer` is. A gate that is NULL is shut.
  bool lies_within(Gate inner, View outer) const {
    for (int depth = 0; inner && depth < deepest; ++depth, inner = of(*inner))
      if (inner == outer) return true;
    return false;
  }

  /// A gate that is open wherever either is.
  Gate around_both(Gate a, const Gate& b) const {
    for (int depth = 0; a && depth < deepest; ++depth, a = of(*a))
      if (lies_within(b, *a)) return a;
    return std::nullopt;
  }

private:
  /// Keeps a plan with thousands of WHEREs in a row from taking quadratic time.
  static constexpr int deepest = 8;

  Gate gate_of(const Column& column, const std::vector<Column>& columns) const {
    if (column.is<recipe::Mask>())
      return columns[column.operands[1].column].is<recipe::Constant>() ? std::nullopt : Gate(column.operands[1]);
    const auto has_gate = [&](const View& operand) { return of(operand).has_value(); };
    const auto first = std::ranges::find_if(column.operands, has_gate);
    if (first == column.operands.end()) return std::nullopt;
    const Gate gate = of(*first);
    const auto shares_it = [&](const View& operand) { return of(operand) == gate; };

    bool is_null = column.is<recipe::Convert, recipe::Fuse, recipe::Pick, recipe::Spread>();
    if (const auto* const apply = column.as<recipe::Apply>())
      is_null = apply->kind != Kind::logical_and && apply->kind != Kind::logical_or;
    else if (const auto* const call = column.as<recipe::Call>())
      is_null = call->overload->handles_nulls == 0;
    else if (column.is<recipe::Stack, recipe::Fold>())
      is_null = std::ranges::all_of(column.operands, shares_it);
    else if (column.is<recipe::Recur>())
      is_null = column.prepared()->skips_nulls() && std::ranges::all_of(column.operands, shares_it);
    else if (const auto* const across = column.as<recipe::Across>(); across != nullptr && can_be_gated(column))
      is_null = std::ranges::all_of(
                    column.operands,
                    [&](const View& each) { return shares_it(each) || columns[each.column].is<recipe::Constant>(); }) &&
                (!across->prepared || gives_null_for_nulls(column, columns));
    return is_null ? gate : std::nullopt;
  }

  std::vector<Gate> gates_;
};

/// Each such column moves to the end, and the Mask takes its place.
void mask_folded_rows(std::vector<Column>& columns, std::vector<Blame>& blames) {
  const NullRows nulls(columns);
  std::vector<ColumnId> places;
  for (ColumnId id = 0, end = columns.size(); id < end; ++id) {
    Column& column = columns[id];
    const View whole{id, column.shape, 0, column.width};
    const bool folds = column.is<recipe::Fold, recipe::Across, recipe::Pick>() && can_be_gated(column) &&
                       column.operands[0].width > column.width;
    const Gate gate = folds ? nulls.of(whole) : std::nullopt;
    places.push_back(gate ? columns.size() : id);
    if (!gate) continue;
    const View moved{places.back(), column.shape, 0, column.width};
    Column fold =
        std::exchange(column, {recipe::Mask{}, column.shape, {moved, *gate}, column.rate, column.width, column.time});
    columns.push_back(std::move(fold));
  }
  for (Blame& blame : blames) blame.column = places[blame.column];
}

/// A column may come before one that it reads. This is a depth-first search: a column is opened when it first comes to
/// the top of the stack, and placed the second time.
void put_in_order(std::vector<Column>& columns, std::vector<Blame>& blames) {
  constexpr ColumnId unseen = ~ColumnId{0};
  constexpr ColumnId open = unseen - 1;
  std::vector<ColumnId> places(columns.size(), unseen);
  std::vector<Column> ordered;
  std::vector<ColumnId> stack;
  for (auto id = static_cast<ColumnId>(columns.size()); id-- > 0;) stack.push_back(id);
  while (!stack.empty()) {
    const ColumnId top = stack.back();
    if (places[top] == unseen) {
      places[top] = open;
      for (const View& operand : columns[top].operands) stack.push_back(operand.column);
      continue;
    }
    stack.pop_back();
    if (places[top] != open) continue;
    places[top] = static_cast<ColumnId>(ordered.size());
    for (View& operand : columns[top].operands) operand.column = places[operand.column];
    ordered.push_back(std::move(columns[top]));
  }
  columns = std::move(ordered);
  for (Blame& blame : blames) blame.column = places[blame.column];
}

std::vector<bool> find_costly(const std::vector<Column>& columns, const NullRows& nulls) {
  std::vector<bool> costly;
  for (const Column& column : columns) {
    const auto passes_on = [&](const View& operand) { return operand.width > 1 || costly[operand.column]; };
    const bool is_wide = column.width > 1 || (column.is_aligned() && std::ranges::any_of(column.operands, passes_on));
    costly.push_back((can_be_gated(column) && is_wide) || starts_each_row_afresh(column) ||
                     (gains_from_gaps(column) && nulls.of_all(column.operands)));
  }
  return costly;
}

/// Its readers want only the rows in which that gate is open.
void give_gate(Column& column, View gate, const NullRows& nulls) {
  auto* const summarise = std::get_if<recipe::Summarise>(&column.recipe);
  const Gate gaps = gains_from_gaps(column) ? nulls.of_all(column.operands) : std::nullopt;
  if (gaps && nulls.lies_within(gate, *gaps)) {
    gate = *gaps;
    if (summarise != nullptr)
      summarise->has_gaps = true;
    else
      std::get<recipe::Recur>(column.recipe).frames = {};
  } else if (summarise != nullptr && starts_each_row_afresh(column)) {
    column.recipe = recipe::WholeWindow{summarise->prepared, summarise->windows.width};
  } else if (column.has_state()) {
    return;
  }
  column.operands.push_back(gate);
  column.is_gated = true;
}

/// The rows of a column that its readers want: those under a gate, or without one all.
struct Wanted {
  bool is_read = false;
  Gate gate = {};
};

/// Gives the Masks whose NULLs no reader would see.
std::vector<bool> gate_wanted_rows(std::vector<Column>& columns) {
  const NullRows nulls(columns);
  const std::vector<bool> costly = find_costly(columns, nulls);
  std::vector<Wanted> wanted(columns.size());
  std::vector<bool> is_idle(columns.size());
  for (std::size_t id = columns.size(); id-- > 0;) {
    Column& column = columns[id];
    if (!wanted[id].is_read && !column.is<recipe::Pack, recipe::Fire>()) continue;
    const Gate gate = wanted[id].gate;
    is_idle[id] = column.is<recipe::Mask>() && nulls.lies_within(gate, column.operands[1]);
    // A narrow Mask is quicker on whole batches, and it passes on a gate of its own.
    if (gate && costly[id] && !is_idle[id] && (!column.is<recipe::Mask>() || column.width > 1))
      give_gate(column, *gate, nulls);

    std::optional<std::size_t> place = place_of_gate(column);
    if (place && columns[column.operands[*place].column].is<recipe::Constant>()) place.reset();
    for (std::size_t at = 0; at < column.operands.size(); ++at) {
      const View& operand = column.operands[at];
      const Gate more = place && at < *place ? Gate(column.operands[*place].shifted(-operand.offset)) : std::nullopt;
      Wanted& rows = wanted[operand.column];
      rows = {true, rows.is_read ? nulls.around_both(rows.gate, more) : more};
    }
  }
  return is_idle;
}

} // namespace

void gate_columns(std::vector<Column>& columns, std::vector<Blame>& blames) {
  if (std::ranges::none_of(columns, [](const Column& column) { return place_of_gate(column).has_value(); })) return;
  mask_folded_rows(columns, blames);
  put_in_order(columns, blames);
  const std::vector<bool> is_idle = gate_wanted_rows(columns);
  for (Column& column : columns)
    for (View& operand : column.operands)
      if (is_idle[operand.column]) {
        const View& masked = columns[operand.column].operands[0];
        operand = {masked.column, operand.shape, operand.offset + masked.offset, operand.width};
      }
  put_in_order(columns, blames);
}

} // namespace rql::engine
