// Erases the columns that nothing reads, and cuts each wide one down to the slots that something does.
//
// Columns are visited before their operands, so one sweep reaches back to the sources. Slots that lie between two that
// are read stay, and so do those of an operation that does not treat its slots apart, such as a spectrum.
#include <algorithm>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

bool treats_slots_apart(Expr node) {
  return !node.is(Kind::stack) && !node.is(Kind::fold) && (node.is(Kind::view) || !node.has(Key::count));
}

void drop_unused_slots(Column column) {
  const std::vector<View> readers = column.readers();
  std::int64_t first = column.width();
  std::int64_t end = 0;
  for (const View reader : readers) {
    first = std::min(first, reader.slot());
    end = std::max(end, reader.slot() + reader.width());
  }
  const std::vector<Expr> nodes = column.operation().walk<Expr>();
  if (end - first == column.width() || !std::ranges::all_of(nodes, treats_slots_apart)) return;

  remark(column, "only {} of its {} slots are computed", end - first, column.width());
  for (const Expr node : nodes) {
    const View view = View::from(node);
    if (view && view.width() == 1) continue;
    if (view) view.set(Key::count, end - first);
    if (view || node.is(Kind::load)) node.set(Key::slot, node.slot() + first);
  }
  for (const View reader : readers) reader.set(Key::slot, reader.slot() - first);
  column.set(Key::count, end - first);
}

void run(Plan plan) {
  const std::vector<Column> columns = columns_of(plan);
  for (auto column = columns.rbegin(); column != columns.rend(); ++column)
    if (!column->has_readers()) {
      if (!column->operation().is(Kind::load)) remark(*column, "it is left out, because nothing reads it");
      column->erase();
    } else if (column->width() > 1) {
      drop_unused_slots(*column);
    }
}

} // namespace

RQL_PASS(.name = "dropUnusedColumns", .summary = "Leaves out the columns and slots that no sink wants.",
         .needs = {rql::property::columns}, .run = run, .level = 3)
