// The growing list of columns, in which equal columns are one.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/engine/column.hpp"

namespace rql::engine {

class Graph {
public:
  /// What follows is made for this stream, which has so many records a second.
  void enter(StreamId stream, double rate) {
    stream_ = stream;
    rate_ = stream_rate_ = rate;
  }
  /// What follows has so many values for each of the stream's records.
  void set_speed(double speed) { rate_ = stream_rate_ * speed; }

  View constant(const value::Scalar& value, Shape shape);

  /// A column at the rate of its operands. It commutes with a shift, so the same work on two shifts of a column is done
  /// once and viewed twice.
  View derive(Recipe recipe, Shape shape, std::vector<View> operands);

  /// A column at the rate in force, times `speed`.
  View add(Recipe recipe, Shape shape, std::vector<View> operands, double speed = 1);
  View add_wide(Recipe recipe, std::int64_t width, std::vector<View> operands);

  /// Notes that the stream is to be named if this column overflows.
  View blamed(View view);
  /// Passes on the blame for a product, to the fold that now computes it.
  void absorb(View fold, View product) { absorbed_.emplace_back(product.column, fold.column); }
  /// Passes on the blame for a column, to one that computes some of its values.
  void share_blame(ColumnId original, View sample) { samples_.emplace_back(original, sample.column); }
  /// Notes that the stream's arithmetic overflows on constants alone.
  void note_overflow() { always_overflowing_.push_back(stream_); }

  const Column& operator[](View view) const { return columns_[view.column]; }
  /// Null unless it is a constant. Valid until the next column is added.
  const value::Scalar* value_of(View view) const;

  std::vector<Blame> blames() const;
  const std::vector<StreamId>& always_overflowing() const { return always_overflowing_; }
  std::vector<Column> take_columns() { return std::move(columns_); }

private:
  ColumnId intern(Column column);
  ColumnId append(Column column);

  std::vector<Column> columns_;
  std::unordered_multimap<std::size_t, ColumnId> by_hash_;
  /// By their bytes, because 0.0 equals -0.0 and a NaN equals nothing.
  std::unordered_map<std::string, ColumnId> constants_;
  std::vector<Blame> blames_;
  std::vector<std::pair<ColumnId, ColumnId>> absorbed_;
  std::vector<std::pair<ColumnId, ColumnId>> samples_;
  std::vector<StreamId> always_overflowing_;
  StreamId stream_ = 0;
  double stream_rate_ = 1;
  double rate_ = 1;
  double bytes_ = 0;
};

} // namespace rql::engine
