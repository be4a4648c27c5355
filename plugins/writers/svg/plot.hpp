// A stream as an SVG picture, with a line, a band, marks or shaded spans for each slot.
#pragma once

#include "envelope.hpp"
#include "figure.hpp"

namespace rql::svg {

std::string plot_svg(const Envelope& envelope, const PlotStyle& style, const Timeline& timeline);

} // namespace rql::svg
