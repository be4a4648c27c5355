// A stream whose slots lie along an axis, such as a spectrum, as an SVG picture with a colour for each value.
#pragma once

#include "envelope.hpp"
#include "figure.hpp"

namespace rql::svg {

/// Records are reduced to a grid of cells. Each keeps its greatest value, so that no click and no pure tone is lost.
class HeatMap : Figure {
public:
  /// If more records come than are `expected`, neighbouring columns are merged as often as it takes. The timeline need
  /// be complete only when the picture is drawn.
  HeatMap(std::vector<std::size_t> slots, std::int64_t expected, const PlotStyle& style, const Timeline& timeline);

  void add(const Rows& rows);

  std::string svg(const SlotAxis& axis);

private:
  void merge_columns();
  /// Turns powers into decibels, and gives the values at the two ends of the colours.
  Axis choose_levels(const SlotAxis& axis);
  /// Maps the least value of each row to 0, and its greatest to 1.
  void scale_each_row();
  void draw_cells(const Axis& levels, const Axis& height);
  void draw_colour_bar(const Axis& levels);

  std::vector<std::size_t> slots_;
  std::int64_t records_per_cell_;
  std::size_t slots_per_cell_;
  std::size_t columns_ = 0;
  std::size_t rows_;
  /// Column by column; minus infinity where there is no value.
  std::vector<double> cells_;
  /// What stands above the colour bar.
  std::string unit_;
};

} // namespace rql::svg
