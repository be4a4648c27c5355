// Everything that a pass over columns needs. It is a pass like any other, which needs the property `columns`:
//
//   void run(rql::Plan plan) {
//     for (const auto& [node, found] : plan.matches("x / 2.0")) node.replace_with("x * 0.5", found);
//   }
//   RQL_PASS(.name = "halve", .needs = {rql::property::columns}, .run = run, .level = 3)
//
// A column is a sequence of rows of one type, which one operation makes from views of other columns. Operations are
// expressions, with the kinds and the types that the language gives them. abi/kinds.def lists those of columns alone.
#pragma once

#include <rql/pass.hpp>

namespace rql {

class View;

/// A column or a sink. A sink has operands and a stream, and nothing more.
class Column : public Node {
public:
  using Node::Node;

  /// The column or sink that an operation stands in.
  static Column of(Expr operation) { return Column(detail::ask<RqlNode>(&RqlHost::owner, operation.handle())); }

  Expr operation() const { return operand<Expr>(0); }
  Type type() const { return get<Type>(Key::type); }
  /// The slots of a row.
  std::int64_t width() const { return get<std::int64_t>(Key::count); }
  Fraction interval() const { return get<Fraction>(Key::interval); }
  /// The name of the stream for which it is computed.
  std::string_view stream() const { return get<std::string_view>(Key::stream); }

  /// The views of it in the plan, in no particular order.
  std::vector<View> readers() const;
  bool has_readers() const { return reader(0) != 0; }
  bool has_one_reader() const { return reader(0) != 0 && reader(1) == 0; }

  /// A floating view of all its slots, whose row n is this column's row n + shift.
  View view(std::int64_t shift = 0) const;

  /// Adds a column with the interval and the stream of this one.
  Column add_beside(Expr operation) const {
    return Column(detail::ask<RqlNode>(&RqlHost::add_column, handle(), operation.handle()));
  }

  /// Erases it, and has its readers read another, whose row n + shift has this one's row n from that slot on.
  void replace_by(Column other, std::int64_t shift = 0, std::int64_t slot = 0) const;

private:
  RqlNode reader(std::size_t index) const { return detail::ask<RqlNode>(&RqlHost::user, handle(), index); }
};

/// An operand that shows some slots of a column.
class View : public Expr {
public:
  using Expr::Expr;

  /// No node, unless the operand is a view.
  static View from(Expr operand) { return operand.is(Kind::view) ? operand.as<View>() : View(); }

  Column column() const { return Column(detail::ask<RqlNode>(&RqlHost::referent, handle())); }
  /// Its row n is the column's row n + shift.
  std::int64_t shift() const { return get<std::int64_t>(Key::shift); }
  /// How many slots it shows, from slot() on.
  std::int64_t width() const { return get<std::int64_t>(Key::count); }
  bool shows_all_slots() const { return width() == column().width(); }

  /// Puts the column's operation in its place, and erases the column if it has no other reader. The view must show all
  /// slots, and the operation must work row by row and remember nothing.
  Expr inline_column() const {
    const Column inlined = column();
    const std::int64_t rows = shift();
    const Expr operation = inlined.operation().clone();
    for (const Expr node : operation.walk<Expr>()) {
      if (const View view = from(node))
        view.set(Key::shift, view.shift() + rows);
      else if (!node.has(Key::written_in))
        node.set(Key::written_in, inlined.stream());
    }
    const Expr placed = replace_with(operation);
    if (!inlined.has_readers()) inlined.erase();
    return placed;
  }
};

inline std::vector<View> Column::readers() const {
  std::vector<View> all;
  while (const RqlNode next = reader(all.size())) all.emplace_back(next);
  return all;
}

inline View Column::view(std::int64_t shift) const {
  const Node made = create(Kind::view).set(Key::column, get<std::string_view>(Key::name));
  return made.set(Key::shift, shift).set(Key::slot, 0).set(Key::count, width()).as<View>();
}

inline void Column::replace_by(Column other, std::int64_t shift, std::int64_t slot) const {
  for (const View view : readers())
    view.set(Key::column, other.get<std::string_view>(Key::name))
        .set(Key::shift, view.shift() + shift)
        .set(Key::slot, view.slot() + slot);
  erase();
}

/// The columns of a plan, without its sinks. When a pass begins, each comes after those that it reads.
inline std::vector<Column> columns_of(Plan plan) {
  std::vector<Column> all = plan.root().operands<Column>();
  std::erase_if(all, [](Column node) { return !node.is(Kind::column); });
  return all;
}

/// The node that says how the columns will be computed.
inline Node run_of(Plan plan) { return plan.root().operand(0); }

/// Whether a call's function takes all the slots of a wide column at once, so that the engine need not take them apart.
inline bool takes_all_slots(Expr call) {
  return detail::ask<std::uint32_t>(&RqlHost::takes_all_slots, call.handle()) != 0;
}

/// Whether a node makes each row from the same row of its operands, and from nothing else. Views and constants count.
inline bool works_row_by_row(Expr node) {
  const Kind kind = node.kind();
  return (kind >= Kind::add && kind <= Kind::complement) || kind == Kind::view || kind == Kind::constant ||
         kind == Kind::call || kind == Kind::setting || (kind >= Kind::stack && kind <= Kind::fold);
}

} // namespace rql
