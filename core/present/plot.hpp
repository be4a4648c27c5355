// A stream as an SVG picture.
#pragma once

#include <optional>
#include <string>

#include <rql/fraction.hpp>

#include "core/present/envelope.hpp"

namespace rql::present {

struct PlotStyle {
  std::string title;
  /// Without it the horizontal axis counts records.
  std::optional<Fraction> interval = {};
  /// Draws all traces against one scale, instead of each in its own lane.
  bool overlay = false;
  std::int64_t width = 1000;

  /// Two to a pixel, so that the picture stays sharp on a dense screen.
  std::int64_t buckets() const { return 2 * width; }
};

std::string plot_svg(const Envelope& envelope, const PlotStyle& style);

} // namespace rql::present
