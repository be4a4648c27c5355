// Makes equal columns one.
//
// Columns are visited after their operands, so by then equal operands have one name, and equal trees are all there is
// to look for. First a shift is moved from a column's operands to its readers wherever that means the same:
//
//     f(a[n - 3], b[n - 5])   is   f(a[n], b[n - 2]),   read at n - 3
//     a[4 n - 7]              is   a[4 n + 1],          read at n - 2
//
// So the same work on many shifts of a signal is done once, and the 64 taps of a filter that keeps every fourth record
// share four samples. A recurrence or a plugin's aggregate keeps its shifts, since its bits depend on where it starts.
#include <algorithm>
#include <unordered_map>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

/// Takes so many rows off the shift of each view, and adds so many to that of each reader.
void move_shift(Column column, const std::vector<View>& views, std::int64_t taken, std::int64_t added) {
  if (taken == 0) return;
  for (const View view : views) view.set(Key::shift, view.shift() - taken);
  for (const View reader : column.readers()) reader.set(Key::shift, reader.shift() + added);
}

bool commutes_with_shift(Expr node) {
  const bool is_built_in_window = node.is(Kind::aggregate_call) && !node.has(Key::origin) && !node.has(Key::step);
  return is_built_in_window || works_row_by_row(node);
}

void normalise_shift(Column column) {
  const Expr operation = column.operation();
  const std::vector<View> views = operation.walk<View>(Kind::view);
  const std::int64_t shift = views.empty() ? 0 : views[0].shift();
  if (shift == 0) return;
  if (operation.is(Kind::sample) && operation.get<std::int64_t>(Key::divisor) == 1) {
    const auto step = operation.get<std::int64_t>(Key::step);
    const std::int64_t steps = shift / step - (shift % step < 0 ? 1 : 0);
    move_shift(column, views, steps * step, steps);
  } else if (std::ranges::all_of(operation.walk<Expr>(), commutes_with_shift)) {
    move_shift(column, views, shift, shift);
  }
}

/// So that an overflow names every stream that it spoils, and a profile every line that it serves.
void note_use(Column kept, Column merged) {
  if (!kept.has(Key::shared_with)) kept.set(Key::shared_with, Node::create(Kind::list));
  kept.get<Node>(Key::shared_with).append(Node::create(Kind::read, {}, merged).set(Key::stream, merged.stream()));
}

void run(Plan plan) {
  std::unordered_multimap<Expr, Column, SameTree, SameTree> seen;
  for (const Column column : columns_of(plan)) {
    normalise_shift(column);
    const auto [first, last] = seen.equal_range(column.operation());
    const auto equal = std::find_if(first, last, [&](const auto& entry) {
      return entry.second.width() == column.width() && entry.second.interval() == column.interval();
    });
    if (equal == last) {
      seen.emplace(column.operation(), column);
      continue;
    }
    if (!column.operation().is(Kind::sample)) remark(column, "it shares the column of an equal expression");
    note_use(equal->second, column);
    column.replace_by(equal->second);
  }
}

} // namespace

RQL_PASS(.name = "shareColumns", .summary = "Computes equal columns once.", .needs = {rql::property::columns},
         .run = run, .level = 3)
