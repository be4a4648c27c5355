#include "heat_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <rql/printable.hpp>

namespace rql::svg {
namespace {

constexpr double map_height = 400;
constexpr std::size_t most_rows = 260;
constexpr int shades = 48;
/// Whatever is fainter than this below the loudest cell has the darkest colour.
constexpr double decibels_shown = 90;
constexpr double no_value = -std::numeric_limits<double>::infinity();

/// From dark blue through red to pale yellow. It brightens throughout, so it can be read without seeing colour.
std::string colour_of_shade(int shade) {
  constexpr std::array<std::array<double, 3>, 6> stops{
      {{8, 10, 36}, {58, 24, 108}, {140, 42, 122}, {216, 78, 84}, {248, 156, 66}, {254, 246, 184}}};
  const double position = static_cast<double>(shade) * (stops.size() - 1) / shades;
  const auto below = static_cast<std::size_t>(position);
  const auto part = [&](int i) {
    return std::lround(std::lerp(stops[below][i], stops[below + 1][i], position - below));
  };
  // The leading 1 keeps the zeros that follow it, and gives way to the sign.
  char digits[7];
  std::to_chars(digits, digits + sizeof digits, 1 << 24 | part(0) << 16 | part(1) << 8 | part(2), 16);
  return "#" + std::string(digits + 1, 6);
}

/// Round positions, each with the number of the slot at which it lies.
std::vector<Tick> ticks_among_slots(const SlotAxis& axis, std::size_t slots, double scale) {
  const auto at = [&](std::size_t slot) { return Coordinate{axis.position(slot)} * scale; };
  const auto [low, high] = std::minmax({at(0), at(slots - 1)});
  if (!(low < high)) return {};
  std::vector<Tick> ticks;
  for (const Tick& round : Axis{low, high, map_height, 0}.ticks(34, axis.unit.empty() && axis.step == 1)) {
    std::size_t slot = 0;
    while (slot + 2 < slots && (at(0) < high ? at(slot + 1) < round.value : at(slot + 1) > round.value)) ++slot;
    if (at(slot + 1) == at(slot)) continue;
    const Coordinate place = slot + (round.value - at(slot)) / (at(slot + 1) - at(slot));
    // On an uneven axis round positions may crowd together.
    if (ticks.empty() || std::abs(place - ticks.back().value) * map_height / slots >= 14)
      ticks.push_back({place, round.label});
  }
  return ticks;
}

} // namespace

HeatMap::HeatMap(std::vector<std::size_t> slots, std::int64_t expected, const PlotStyle& style,
                 const Timeline& timeline)
    : Figure(style, timeline), slots_(std::move(slots)), records_per_cell_(span_for(expected, style.width / 2)),
      slots_per_cell_((slots_.size() - 1) / most_rows + 1), rows_((slots_.size() - 1) / slots_per_cell_ + 1) {}

void HeatMap::merge_columns() {
  columns_ = (columns_ + 1) / 2;
  cells_.resize(2 * columns_ * rows_, no_value);
  for (std::size_t column = 0; column < columns_; ++column)
    for (std::size_t row = 0; row < rows_; ++row)
      cells_[column * rows_ + row] = std::max(cells_[2 * column * rows_ + row], cells_[(2 * column + 1) * rows_ + row]);
  cells_.resize(columns_ * rows_);
  records_per_cell_ *= 2;
}

void HeatMap::add(const Rows& rows) {
  const std::int64_t count = rows.position + static_cast<std::int64_t>(rows.end - rows.begin);
  while (span_for(count, records_per_cell_) > style_.width / 2) merge_columns();
  columns_ = span_for(count, records_per_cell_);
  cells_.resize(columns_ * rows_, no_value);

  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    double* cell = &cells_[(rows.position + (row - rows.begin)) / records_per_cell_ * rows_];
    for (std::size_t first = 0; first < slots_.size(); first += slots_per_cell_, ++cell)
      for (std::size_t i = first; i < std::min(first + slots_per_cell_, slots_.size()); ++i)
        if (const double value = rows.batch.number(row, slots_[i]);
            std::isfinite(value) && !rows.batch.is_null(row, slots_[i]))
          *cell = std::max(*cell, value);
  }
}

void HeatMap::scale_each_row() {
  for (std::size_t row = 0; row < rows_; ++row) {
    Bucket all;
    for (std::size_t at = row; at < cells_.size(); at += rows_)
      if (cells_[at] != no_value) all = all.with({cells_[at], cells_[at]});
    const Coordinate span = Coordinate{all.high} - all.low;
    for (std::size_t at = row; at < cells_.size(); at += rows_)
      if (cells_[at] != no_value)
        cells_[at] = span > 0 ? static_cast<double>((Coordinate{cells_[at]} - all.low) / span) : 0.5;
  }
}

Axis HeatMap::choose_levels(const SlotAxis& axis) {
  Bucket all;
  for (const double cell : cells_)
    if (cell != no_value) all = all.with({cell, cell});
  if (!all.has_values()) return {};
  if (look_like_powers(axis, all.low, all.high)) {
    unit_ = "dB";
    const double loudest = 10 * std::log10(all.high);
    all = {std::max(10 * std::log10(all.low), loudest - decibels_shown), loudest};
    for (double& cell : cells_)
      if (cell != no_value) cell = std::max(10 * std::log10(cell), all.low);
  }
  return {all.low, all.low < all.high ? Coordinate{all.high} : all.low + std::max(std::abs(all.low) * 0.1L, 1.0L)};
}

std::string HeatMap::svg(const SlotAxis& axis) {
  // The rows are evenly spaced, so the scale counts slots, and each label stands where its position falls among them.
  const AxisCaption caption = caption_of(axis, slots_.size());
  Axis height{-0.5L, static_cast<Coordinate>(slots_.size()) - 0.5L, map_height, 0};
  const std::vector<Tick> ticks = ticks_among_slots(axis, slots_.size(), caption.scale);
  std::size_t longest_label = 2;
  for (const Tick& tick : ticks) longest_label = std::max(longest_label, display_width(tick.label));
  lay_out_time(22 + static_cast<double>(longest_label) * letter_width, 64, true);
  // Slots that are merely numbered, as the terms of a cosine transform are, may differ in size as fields do.
  const bool are_unlike = axis.unit.empty();
  if (are_unlike) scale_each_row();
  const bool is_reduced = records_per_cell_ > 1 || slots_per_cell_ > 1;
  draw_title(are_unlike ? "each row from its least to its greatest" : is_reduced ? "greatest value of each cell" : "");

  height.to = y_ += 12;
  height.from = y_ += map_height;
  Axis levels = choose_levels(axis);
  levels.from = height.from;
  levels.to = height.to;
  draw_cells(levels, height);
  draw_colour_bar(levels);

  std::string notches;
  for (const Tick& tick : time_ticks_) notches += format("M{} {}v5", std::floor(time_.pixel(tick.value)) + 0.5, y_);
  for (const Tick& tick : ticks) {
    const double y = std::floor(height.pixel(tick.value)) + 0.5;
    notches += format("M{} {}h-5", records_.from, y);
    text(records_.from - 9, y + 4, tick.label, faint_ink, R"(text-anchor="end")");
  }
  path(notches, faint_ink, 1);
  const double middle = y_ - map_height / 2;
  text(26, middle, caption.title, ink, format(R"svg(text-anchor="middle" transform="rotate(-90 26 {})")svg", middle));
  return finish();
}

void HeatMap::draw_cells(const Axis& levels, const Axis& height) {
  // Each shade is one path, with a stroke for each run of its cells in a row.
  std::array<std::string, shades> strokes;
  const auto shade_at = [&](std::size_t column, std::size_t row) {
    const double cell = cells_[column * rows_ + row];
    if (cell == no_value) return -1;
    return std::clamp(static_cast<int>((cell - levels.low) / (levels.high - levels.low) * shades), 0, shades - 1);
  };
  for (std::size_t row = 0; row < rows_; ++row)
    for (std::size_t start = 0, end = 0; start < columns_; start = end) {
      const int shade = shade_at(start, row);
      while (end < columns_ && shade_at(end, row) == shade) ++end;
      if (shade >= 0) strokes[shade] += format("M{} {}h{}", start, row, end - start);
    }

  // The last column and the top row may stand for fewer values than the others. An inner picture clips what sticks out.
  const double width = records_.to - records_.from;
  const double per_record = records_.pixel(1) - records_.from;
  const double per_slot = height.pixel(0) - height.pixel(1);
  const auto slots_per_cell = static_cast<double>(slots_per_cell_);
  body_ += format("<svg x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\">\n"
                  "<rect width=\"100%\" height=\"100%\" fill=\"#e6e9ed\"/>\n"
                  "<g transform=\"translate(0 {}) scale({} {})\" stroke-linecap=\"butt\" "
                  "shape-rendering=\"crispEdges\">\n",
                  records_.from, height.to, width, map_height, map_height - per_slot * slots_per_cell / 2,
                  per_record * static_cast<double>(records_per_cell_), -per_slot * slots_per_cell);
  for (int shade = 0; shade < shades; ++shade) path(strokes[shade], colour_of_shade(shade).c_str(), 1.02);
  body_ += "</g>\n</svg>\n";
}

void HeatMap::draw_colour_bar(const Axis& levels) {
  const double left = records_.to + 14;
  body_ += "<g shape-rendering=\"crispEdges\">\n";
  for (int shade = 0; shade < shades; ++shade)
    path(box(left, levels.to, left + 12, levels.from - map_height * shade / shades), "none", 0,
         colour_of_shade(shade).c_str());
  body_ += "</g>\n";
  for (const Tick& tick : levels.ticks(34, false)) text(left + 18, levels.pixel(tick.value) + 4, tick.label, faint_ink);
  if (!unit_.empty()) text(left, levels.to - 8, unit_, ink);
}

} // namespace rql::svg
