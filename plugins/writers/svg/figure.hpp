// What every picture of a stream has: a title, a time axis, and the SVG around them.
#pragma once

#include <cmath>
#include <optional>
#include <string>

#include <rql/axis.hpp>
#include <rql/format.hpp>
#include <rql/fraction.hpp>

#include "clock_axis.hpp"

namespace rql::svg {

/// Told apart with the common kinds of colour blindness.
inline constexpr const char* palette[] = {"#1f6fb2", "#d55e00", "#009e73", "#b5519c",
                                          "#d99a00", "#3fa7dd", "#6a51a3", "#59636e"};
inline constexpr const char* grid = "#e6e9ed";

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

/// The records that a picture shows.
struct Timeline {
  /// The index at which the picture begins, and the intervals from there to the end of the last record.
  std::int64_t first = 0;
  std::int64_t length = 0;
  /// Fewer than that if some are left out.
  std::int64_t records = 0;
  WallClock clock = {};
};

/// A tenth of a pixel is as fine as a picture needs.
inline double tenths(double pixels) { return std::round(pixels * 10) / 10; }

/// The text, cut to about so many characters.
std::string shortened(std::string_view text, std::size_t most);

/// How the positions along a stream's axis are labelled.
struct AxisCaption {
  std::string title;
  /// A label is the position times this.
  double scale = 1;
};

/// For an axis with so many slots in a channel.
AxisCaption caption_of(const SlotAxis& axis, std::size_t length);

/// Whether values from `low` to `high` are best shown in decibels: they lie along frequencies, span more than three
/// decades, and do not look like a coherence.
bool look_like_powers(const SlotAxis& axis, double low, double high);

/// It is drawn from the top down. Lengths are in pixels.
class Figure {
protected:
  static constexpr const char* ink = "#1f2328";
  static constexpr const char* faint_ink = "#636c76";
  static constexpr const char* frame = "#c4cbd3";
  static constexpr double letter_width = 7.2;

  Figure(const PlotStyle& style, const Timeline& timeline) : style_(style), timeline_(timeline) {}

  /// Leaves so much room on either side. A record is a point in time, or with `has_cells` lasts until the next.
  void lay_out_time(double left_room, double right_room, bool has_cells);

  /// The same where the horizontal axis shows something other than time.
  void lay_out_positions(double left_room, Coordinate low, Coordinate high, std::string title, bool whole);

  /// `method` says how records were reduced, if they were.
  void draw_title(std::string_view method);
  /// A vertical line at each tick of the time axis, from `top` down to where the picture has been drawn.
  std::string time_grid(double top) const;
  /// Draws the labels of the time axis, and gives the whole document.
  std::string finish();

  void text(double x, double y, std::string_view content, const char* colour, std::string_view attributes = {});
  void path(const std::string& steps, const char* stroke, double width, const char* fill = "none");
  static std::string box(double left, double top, double right, double bottom);
  static std::string with_commas(std::int64_t number);

  const PlotStyle& style_;
  const Timeline& timeline_;
  /// The horizontal axis, in records from the first one shown and in the units of its labels.
  Axis records_;
  Axis time_;
  std::vector<Tick> time_ticks_;

  std::string body_;
  /// How far down the picture has been drawn.
  double y_ = 0;

private:
  void mark_pauses();

  std::string time_title_ = "record";
  bool shows_time_ = true;
};

} // namespace rql::svg
