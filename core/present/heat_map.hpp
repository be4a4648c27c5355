// A stream whose slots lie along an axis, such as a spectrum, as an SVG picture with a colour for each value.
#pragma once

#include "core/present/envelope.hpp"
#include "core/present/figure.hpp"
#include "core/storage/setup.hpp"

namespace rql::present {

/// Records are reduced to a grid of cells. Each keeps its greatest value, so that no click and no pure tone is lost.
class HeatMap : Figure {
public:
  /// For `count` records from index `first`, of which there is at least one.
  HeatMap(const value::Schema& schema, std::vector<Trace> slots, std::int64_t first, std::int64_t count,
          const PlotStyle& style);

  void add(const value::Records& records);

  std::string svg(const storage::Axis& axis);

private:
  /// Turns powers into decibels, and gives the values at the two ends of the colours.
  Axis choose_levels();
  void draw_cells(const Axis& levels, const Axis& height, double step);
  void draw_colour_bar(const Axis& levels);

  std::vector<Trace> slots_;
  std::size_t record_bytes_;
  std::size_t slot_count_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t records_per_cell_;
  std::size_t slots_per_cell_;
  std::size_t columns_;
  std::size_t rows_;
  /// Column by column; minus infinity where there is no value.
  std::vector<double> cells_;
  bool is_in_decibels_ = false;
};

} // namespace rql::present
