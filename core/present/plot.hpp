// A stream as an SVG picture, with a line, a band or marks for each slot.
#pragma once

#include "core/present/envelope.hpp"
#include "core/present/figure.hpp"

namespace rql::present {

std::string plot_svg(const Envelope& envelope, const PlotStyle& style);

} // namespace rql::present
