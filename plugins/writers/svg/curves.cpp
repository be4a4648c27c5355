#include "curves.hpp"

#include <algorithm>
#include <utility>

#include <rql/printable.hpp>

#include "envelope.hpp"

namespace rql::svg {
namespace {

class Curves : Figure {
public:
  Curves(std::vector<Curve> curves, const SlotAxis& axis, const PlotStyle& style, const Timeline& timeline)
      : Figure(style, timeline), curves_(std::move(curves)) {
    const std::size_t length = curves_.front().values.size();
    const AxisCaption caption = caption_of(axis, length);
    for (std::size_t k = 0; k < length; ++k) positions_.push_back(Coordinate{axis.position(k)} * caption.scale);
    choose_levels(axis);
    std::size_t longest_label = 2;
    for (const Tick& tick : ticks_) longest_label = std::max(longest_label, display_width(tick.label));
    const auto [low, high] = std::ranges::minmax(positions_);
    lay_out_positions(static_cast<double>(longest_label) * letter_width, low, high > low ? high : low + 1,
                      caption.title, axis.unit.empty() && axis.is_plain() && axis.step == 1);
  }

  std::string svg() {
    draw_title(is_in_decibels_ ? "in decibels" : "");
    if (!curves_.front().name.empty()) draw_legend();
    levels_.to = y_ += 4;
    levels_.from = y_ += height;
    std::string lines = time_grid(levels_.to);
    for (const Tick& tick : ticks_) {
      const double y = std::floor(levels_.pixel(tick.value)) + 0.5;
      lines += format("M{} {}H{}", time_.from, y, time_.to);
      text(time_.from - 8, y + 4, tick.label, faint_ink, R"(text-anchor="end")");
    }
    path(lines, grid, 1);
    path(box(time_.from, levels_.to, time_.to, y_), frame, 1);
    for (std::size_t at = 0; at < curves_.size(); ++at) path(steps_of(curves_[at]), colour_of(at), 1.5);
    return finish();
  }

private:
  static constexpr double height = 380;
  /// Whatever is fainter than this below the loudest value is drawn at that level.
  static constexpr double decibels_shown = 150;

  static const char* colour_of(std::size_t curve) { return palette[curve % std::size(palette)]; }

  void choose_levels(const SlotAxis& axis) {
    Bucket all;
    for (const Curve& curve : curves_)
      for (const double value : curve.values)
        if (std::isfinite(value)) all = all.with({value, value});
    if (!all.has_values()) all = {0, 1};
    is_in_decibels_ = look_like_powers(axis, all.low, all.high);
    if (is_in_decibels_) {
      const double loudest = 10 * std::log10(all.high);
      all = {std::max(10 * std::log10(all.low), loudest - decibels_shown), loudest};
      for (Curve& curve : curves_)
        for (double& value : curve.values)
          if (std::isfinite(value)) value = std::max(10 * std::log10(value), all.low);
    }
    const Coordinate span = Coordinate{all.high} - all.low;
    const Coordinate room = span > 0 ? span * 0.05L : std::max(std::abs(all.low) * 0.1, 1.0);
    levels_ = {all.low - room, all.high + room, height, 0};
    ticks_ = levels_.ticks(34, false);
  }

  void draw_legend() {
    double x = time_.from;
    y_ += 28;
    for (std::size_t at = 0; at < curves_.size(); ++at) {
      const std::string label = shortened(curves_[at].name, 48);
      const double width = 22 + static_cast<double>(display_width(label)) * letter_width;
      if (x > time_.from && x + width > time_.to) {
        x = time_.from;
        y_ += 18;
      }
      path(format("M{} {}h13", tenths(x + 1), y_ - 12), colour_of(at), 3);
      text(x + 21, y_ - 8, label, ink);
      x += width + 16;
    }
  }

  /// Of the values that fall on one half of a pixel, only the least and the greatest are drawn, in their order.
  std::string steps_of(const Curve& curve) const {
    const std::vector<double>& values = curve.values;
    const auto column_of = [&](std::size_t k) { return std::floor(2 * time_.pixel(positions_[k])); };
    std::string steps;
    bool is_drawing = false;
    const auto go_to = [&](std::size_t k) {
      // A line of no length shows a value that has no neighbour as a dot.
      const std::string point = format("{} {}", tenths(time_.pixel(positions_[k])), tenths(levels_.pixel(values[k])));
      steps += std::exchange(is_drawing, true) ? "L" + point : "M" + point + "h0";
    };
    for (std::size_t begin = 0, end = 0; begin < values.size(); begin = std::max(end, begin + 1)) {
      for (end = begin; end < values.size() && std::isfinite(values[end]) && column_of(end) == column_of(begin);) ++end;
      if (end == begin) {
        is_drawing = false;
        continue;
      }
      const auto [least, greatest] = std::minmax_element(&values[begin], values.data() + end);
      go_to(std::min(least, greatest) - values.data());
      if (least != greatest) go_to(std::max(least, greatest) - values.data());
    }
    return steps;
  }

  std::vector<Curve> curves_;
  std::vector<Coordinate> positions_;
  Axis levels_;
  std::vector<Tick> ticks_;
  bool is_in_decibels_ = false;
};

} // namespace

std::string curves_svg(std::vector<Curve> curves, const SlotAxis& axis, const PlotStyle& style,
                       const Timeline& timeline) {
  return Curves(std::move(curves), axis, style, timeline).svg();
}

} // namespace rql::svg
