// The growing list of the engine's own columns, each of which has a kernel.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "core/engine/column.hpp"

namespace rql::engine {

class Graph {
public:
  /// What follows has so many rows a second.
  double rate = 1;
  /// The streams that are named if what follows overflows.
  std::vector<StreamId> streams;
  /// Where the time that what follows takes is added up, if anywhere.
  Profiler::Counter* time = nullptr;

  View constant(const value::Scalar& value, Shape shape, std::int64_t width = 1);

  /// A column that works row by row and slot by slot, at the rate of its operands.
  View derive(Recipe recipe, Shape shape, std::vector<View> operands);
  /// A column that works slot by slot, at the rate in force times `speed`.
  View add(Recipe recipe, Shape shape, std::vector<View> operands, double speed = 1);
  /// A column at the rate in force that has a width of its own.
  View add_with_width(Recipe recipe, Shape shape, std::vector<View> operands, std::int64_t width, double speed = 1);

  // These three only move slots, and give a constant for constants.

  /// An operand of one slot is repeated. Any other must have that width already.
  View spread(View view, std::int64_t width);
  View pick(View view, std::int64_t first, std::int64_t count);
  /// The parts have one shape.
  View stack(std::vector<View> parts);

  /// Says that the last operand of a Pack is no field, but a gate.
  void note_gate(View pack) { columns_[pack.column].is_gated = true; }

  /// Notes that the streams are to be named if this column overflows.
  View blamed(View view);
  /// Passes on the blame for a product, to the fold that now computes it.
  void absorb(View fold, View product);
  /// Notes that the streams' arithmetic overflows on constants alone.
  void note_overflow() { always_overflowing_.insert(always_overflowing_.end(), streams.begin(), streams.end()); }

  const Column& operator[](View view) const { return columns_[view.column]; }
  bool is_constant(View view) const { return (*this)[view].is<recipe::Constant>(); }
  /// Null unless it is a constant with one value in all slots. Valid until the next column is added.
  const value::Scalar* value_of(View view) const;

  /// In the order of their columns.
  const std::vector<Blame>& blames() const { return blames_; }
  const std::vector<StreamId>& always_overflowing() const { return always_overflowing_; }
  std::vector<Column> take_columns() { return std::move(columns_); }

private:
  View constants(std::vector<value::Scalar> row, Shape shape);
  void spread_all(std::vector<View>& operands);
  View append(Column column);
  View append_row_by_row(Column column);

  std::vector<Column> columns_;
  /// By width and bytes, because 0.0 equals -0.0 and a NaN equals nothing.
  std::map<std::pair<std::int64_t, std::string>, ColumnId> constants_;
  /// By column, first slot and count.
  std::map<std::tuple<ColumnId, std::int64_t, std::int64_t>, View> picks_;
  std::vector<Blame> blames_;
  std::vector<StreamId> always_overflowing_;
  double bytes_ = 0;
};

} // namespace rql::engine
