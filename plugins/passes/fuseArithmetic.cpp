// Gathers chains of floating + - * and / into one column:
//
//     t0 = x * 0.5    t1 = t0 + y    t2 = t1 * x      becomes      t2 = (x * 0.5 + y) * x
//
// The engine computes such a tree in registers, and stores nothing but its result. Each operation is rounded just as
// before. A column with several readers stays, or it would be computed for each; so does one that is narrower than its
// reader. Whole numbers stay too, since each of their steps is checked for overflow.
#include <unordered_map>
#include <unordered_set>

#include <rql/column_pass.hpp>

namespace {

using namespace rql;

/// A tree is copied each time that it grows, so without a limit a long chain would take quadratic time.
constexpr std::size_t most_nodes = 64;

bool is_arithmetic(Expr node) {
  const Kind kind = node.kind();
  return (kind >= Kind::add && kind <= Kind::divide) || kind == Kind::finite || kind == Kind::view ||
         kind == Kind::constant;
}

void run(Plan plan) {
  // The columns that are floating arithmetic and nothing else, with their numbers of nodes.
  std::unordered_map<Column, std::size_t> sizes;
  std::unordered_set<Column> kept_apart;
  for (const Column column : columns_of(plan)) {
    if (is_exact(column.type()) || column.type() == Type::string || !is_arithmetic(column.operation())) continue;
    const std::vector<Expr> nodes = column.operation().walk<Expr>();
    if (!std::ranges::all_of(nodes, is_arithmetic)) continue;
    std::size_t size = nodes.size();
    for (const Expr node : nodes) {
      const View view = View::from(node);
      const auto operand = view ? sizes.find(view.column()) : sizes.end();
      if (operand == sizes.end() || size + operand->second > most_nodes) continue;
      const Column source = operand->first;
      if (source.type() != column.type() || source.width() != column.width() || !view.shows_all_slots()) continue;
      if (!source.has_one_reader()) {
        kept_apart.insert(source);
        continue;
      }
      size += operand->second - 1;
      sizes.erase(operand);
      view.inline_column();
    }
    sizes.emplace(column, size);
  }
  for (const Column column : kept_apart)
    remark(column, "it has a column of its own, because it is read more than once");
}

} // namespace

RQL_PASS(.name = "fuseArithmetic", .summary = "Computes chains of floating arithmetic in one pass over their operands.",
         .needs = {rql::property::columns}, .run = run, .level = 3)
