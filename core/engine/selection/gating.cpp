// A Mask, a Gather and the Pack of a sparse stream look at their operands only where a gate is open. One sweep from the
// readers back to the sources finds the columns of which no other rows are wanted:
//
//     around(x)  ->  Mask(r)  ->  times 2  ->  Mask(r)  ->  Pack under r
//
// becomes `around(x)` under r, `times 2` under r, and the Pack. A gated column has a place for every row, so indices
// and history work as ever, but it writes only those that are wanted. Its cost thus goes with the records that exist.
//
// Narrow arithmetic is quicker on whole blocks, so it is gated only where that lets a wide column before it be.
#include "core/engine/selection/gating.hpp"

#include <algorithm>
#include <optional>

namespace rql::engine {
namespace {

/// The rows of a column that its readers want.
struct Wanted {
  bool is_read = false;
  /// Row n is wanted if this view's row n is open. Without it, all are.
  std::optional<View> gate = {};

  void add(const std::optional<View>& more) {
    gate = !is_read || gate == more ? more : std::nullopt;
    is_read = true;
  }
};

bool can_be_gated(const Column& column) {
  return column.shape.type != Type::string && column.shape.type != Type::rational &&
         column.is<recipe::Convert, recipe::Apply, recipe::Fuse, recipe::Call, recipe::Pick, recipe::Stack,
                   recipe::Spread, recipe::Fold, recipe::Resample, recipe::Pad, recipe::Operate>();
}

std::vector<bool> find_costly(const std::vector<Column>& columns) {
  std::vector<bool> costly;
  for (const Column& column : columns) {
    const auto passes_on = [&](const View& operand) { return operand.width > 1 || costly[operand.column]; };
    costly.push_back((can_be_gated(column) || column.is<recipe::Mask>()) &&
                     (column.width > 1 || (column.is_aligned() && std::ranges::any_of(column.operands, passes_on))));
  }
  return costly;
}

/// The position of the gate among the operands. It governs those before it.
std::optional<std::size_t> place_of_gate(const Column& column) {
  if (column.is<recipe::Gather>()) return column.operands.size() - 2;
  if (column.is<recipe::Mask>() || (column.is_gated && column.is_aligned())) return column.operands.size() - 1;
  return std::nullopt;
}

/// A gate may have come after the column that it now governs. This is a depth-first search: a column is opened when it
/// first comes to the top of the stack, and placed the second time.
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

} // namespace

void gate_columns(std::vector<Column>& columns, std::vector<Blame>& blames) {
  if (std::ranges::none_of(columns, [](const Column& column) { return place_of_gate(column).has_value(); })) return;
  const std::vector<bool> costly = find_costly(columns);
  std::vector<Wanted> wanted(columns.size());
  std::vector<bool> is_bypassed(columns.size());
  for (std::size_t id = columns.size(); id-- > 0;) {
    Column& column = columns[id];
    if (!wanted[id].is_read && !column.is<recipe::Pack, recipe::Fire>()) continue;
    if (const std::optional<View>& gate = wanted[id].gate; column.is<recipe::Mask>()) {
      is_bypassed[id] = gate == column.operands[1];
    } else if (gate && costly[id]) {
      column.operands.push_back(*gate);
      column.is_gated = true;
    }
    std::optional<std::size_t> place = place_of_gate(column);
    if (place && columns[column.operands[*place].column].is<recipe::Constant>()) place.reset();
    for (std::size_t at = 0; at < column.operands.size(); ++at) {
      const View& operand = column.operands[at];
      wanted[operand.column].add(place && at < *place ? std::optional(column.operands[*place].shifted(-operand.offset))
                                                      : std::nullopt);
    }
  }

  for (Column& column : columns)
    for (View& operand : column.operands)
      if (is_bypassed[operand.column]) {
        const View& masked = columns[operand.column].operands[0];
        operand = {masked.column, operand.shape, operand.offset + masked.offset, operand.width};
      }
  put_in_order(columns, blames);
}

} // namespace rql::engine
