// A single record, such as the summary of a whole recording, as an SVG picture with a bar for each slot.
#pragma once

#include "figure.hpp"

namespace rql::svg {

struct Bar {
  std::string name;
  /// Not finite if there is none.
  double value = 0;
};

/// There is at least one bar.
std::string bars_svg(const std::vector<Bar>& bars, const PlotStyle& style, const Timeline& timeline);

} // namespace rql::svg
