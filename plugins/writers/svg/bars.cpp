#include "bars.hpp"

#include <algorithm>

#include <rql/printable.hpp>

namespace rql::svg {
namespace {

class Bars : Figure {
public:
  Bars(const PlotStyle& style, const Timeline& timeline) : Figure(style, timeline) {}

  std::string svg(const std::vector<Bar>& bars) {
    Coordinate low = 0;
    Coordinate high = 0;
    std::size_t longest_label = 0;
    for (const Bar& bar : bars) {
      longest_label = std::max(longest_label, display_width(label_of(bar)));
      if (!std::isfinite(bar.value)) continue;
      low = std::min<Coordinate>(low, bar.value);
      high = std::max<Coordinate>(high, bar.value);
    }
    lay_out_positions(static_cast<double>(longest_label) * letter_width, low, high > low ? high : 1, "value", false);
    draw_title("");

    const double top = y_ + 8;
    y_ = top + row_height * static_cast<double>(bars.size());
    path(time_grid(top), grid, 1);
    std::string boxes;
    double middle = top + row_height / 2;
    for (const Bar& bar : bars) {
      text(time_.from - 8, middle + 4, label_of(bar), ink, R"(text-anchor="end")");
      if (std::isfinite(bar.value)) boxes += box(time_.pixel(0), middle - 8, time_.pixel(bar.value), middle + 8);
      middle += row_height;
    }
    path(boxes, palette[0], 1, palette[0]);
    return finish();
  }

private:
  static constexpr double row_height = 26;

  /// Fields may differ in size by far, so each value is given in figures too.
  static std::string label_of(const Bar& bar) {
    return format("{}: {}", shortened(bar.name, 24),
                  std::isfinite(bar.value) ? rounded(bar.value, std::chars_format::general, 6) : "no value");
  }
};

} // namespace

std::string bars_svg(const std::vector<Bar>& bars, const PlotStyle& style, const Timeline& timeline) {
  return Bars(style, timeline).svg(bars);
}

} // namespace rql::svg
