// The parts of a plan of columns, which is what lowering makes of a plan of streams.
//
// A column is a sequence of rows of one type, with one slot or several, and one operation makes it from views of other
// columns. Views refer to columns by name, as reads refer to streams, so the plan stays a tree.
#pragma once

#include "core/plan/plan.hpp"
#include "core/plan/reach.hpp"

namespace rql::plan {

/// All that a column says of itself besides its operation.
struct ColumnHead {
  Shape shape;
  std::int64_t width;
  Fraction interval;
  /// The stream for which it is computed, and the text that it stands for.
  std::string_view stream;
  Location location;
};

/// Appends it to the root, under a name of its own.
NodeId add_column(Plan& plan, NodeId operation, const ColumnHead& head);

inline NodeId operation_of(const Plan& plan, NodeId column) { return plan.operands(column)[0]; }

/// Of a column or a view.
inline std::int64_t width_of(const Plan& plan, NodeId node) { return plan.integer(node, Key::count, 1); }

/// These two throw std::invalid_argument if there is no such column.
NodeId viewed(const Plan& plan, NodeId view);
NodeId column_holding(const Plan& plan, NodeId operation);

/// Whether an operation may have other rows than its operands. Such a one is the whole operation of its column.
constexpr bool changes_rows(Kind kind) {
  return kind == Kind::load || kind == Kind::sample || kind == Kind::alternate || kind == Kind::flatten ||
         kind == Kind::operate || kind == Kind::pad || kind == Kind::aggregate_call;
}

/// The rows of an operand that a sample, an alternation, a padding or an aggregate reads.
Reach reach_of(const Plan& plan, NodeId operation, std::size_t operand);

/// Puts each column after those that it views. Throws std::invalid_argument if one depends on itself.
void sort_columns(Plan& plan);

} // namespace rql::plan
