// A single record whose slots lie along an axis, such as a mean spectrum, as an SVG picture with a curve for each
// channel.
#pragma once

#include "figure.hpp"

namespace rql::svg {

struct Curve {
  /// A lone curve need not have one.
  std::string name;
  /// One for each position; not finite where there is none.
  std::vector<double> values;
};

/// There is at least one curve, and all are as long.
std::string curves_svg(std::vector<Curve> curves, const SlotAxis& axis, const PlotStyle& style,
                       const Timeline& timeline);

} // namespace rql::svg
