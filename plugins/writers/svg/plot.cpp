#include "plot.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include <rql/printable.hpp>

namespace rql::svg {
namespace {

constexpr const char* gap_shade = "#d5dae0";

// In pixels.
constexpr double legend_height = 28;
constexpr double least_dot_spacing = 9;

/// Traces that share a vertical scale.
struct Lane {
  std::span<const Trace> traces;
  Axis axis;
  std::vector<Tick> ticks = {};
};

Lane lane_of(std::span<const Trace> traces, double height) {
  Bucket all;
  for (const Trace& trace : traces)
    for (const Bucket& bucket : trace.buckets) all = all.with(bucket);
  if (!all.has_values()) return {traces, {0, 1, height, 0}};
  const Coordinate span = Coordinate{all.high} - all.low;
  const Coordinate room = span > 0 ? span * 0.07L : std::max(std::abs(all.low) * 0.1, 1.0);
  Lane lane{traces, {all.low - room, all.high + room, height, 0}};
  const bool whole = std::all_of(traces.begin(), traces.end(), [](const Trace& trace) { return is_whole(trace.type); });
  lane.ticks = lane.axis.ticks(26, whole);
  return lane;
}

/// Calls `visit(begin, end)` for each longest stretch of buckets that pass the test.
void for_stretches(const std::vector<Bucket>& buckets, const auto& test, const auto& visit) {
  for (auto begin = buckets.begin(); (begin = std::find_if(begin, buckets.end(), test)) != buckets.end();) {
    const auto end = std::find_if_not(begin, buckets.end(), test);
    visit(static_cast<std::size_t>(begin - buckets.begin()), static_cast<std::size_t>(end - buckets.begin()));
    begin = end;
  }
}

class Picture : Figure {
public:
  Picture(const Envelope& envelope, const PlotStyle& style, const Timeline& timeline)
      : Figure(style, timeline), envelope_(envelope) {
    const std::span traces(envelope.traces());
    const std::size_t per_lane = style.overlay ? traces.size() : 1;
    const double height = std::round(std::max(330 / std::pow(traces.size() / per_lane, 0.72), 84.0));
    for (std::size_t i = 0; i < traces.size(); i += per_lane)
      lanes_.push_back(lane_of(traces.subspan(i, per_lane), height));

    std::size_t longest_label = 2;
    for (const Lane& lane : lanes_)
      for (const Tick& tick : lane.ticks) longest_label = std::max(longest_label, display_width(tick.label));
    lay_out_time(longest_label * letter_width, 0);
  }

  std::string svg() {
    const auto is_band = [&](const Trace& trace) { return envelope_.bucket_size() > 1 && !is_scattered(trace); };
    draw_title(std::ranges::any_of(envelope_.traces(), is_band) ? "min/max envelope" : "");
    for (Lane& lane : lanes_) draw_lane(lane);
    return finish();
  }

private:
  /// Whether it is drawn as marks: it is mostly NULL, or it is a flag that is mostly 0.
  bool is_scattered(const Trace& trace) const { return is_mostly_null(trace) || is_rare_flag(trace); }
  bool is_mostly_null(const Trace& trace) const { return trace.values.are_scattered(envelope_.count(), 2); }
  bool is_rare_flag(const Trace& trace) const {
    return trace.is_flag && trace.ones.are_scattered(trace.values.records, 10);
  }
  std::int64_t marks_of(const Trace& trace) const { return (is_rare_flag(trace) ? trace.ones : trace.values).records; }

  const char* colour_of(const Trace& trace) const {
    return palette[static_cast<std::size_t>(&trace - envelope_.traces().data()) % std::size(palette)];
  }

  /// A swatch without thickness is a mark.
  void draw_legend(const Lane& lane) {
    double x = records_.from;
    y_ += legend_height;
    const auto item = [&](const std::string& label, const char* swatch, double thickness, const char* colour) {
      const double width = 22 + display_width(label) * letter_width;
      if (x > records_.from && x + width > records_.to) {
        x = records_.from;
        y_ += 18;
      }
      if (thickness == 0) body_ += mark(x + 8, y_ - 12, 3.5, swatch);
      if (thickness != 0) path(box(x + 1, y_ - 12 - thickness / 2, x + 14, y_ - 12 + thickness / 2), swatch, 2, swatch);
      text(x + 21, y_ - 8, label, colour);
      x += width + 16;
    };
    std::int64_t missing = 0;
    for (const Trace& trace : lane.traces) {
      if (is_scattered(trace)) {
        item(format("{}: {} of {}", shortened(trace.name, 48), with_commas(marks_of(trace)),
                    with_commas(envelope_.count())),
             colour_of(trace), 0, ink);
        continue;
      }
      item(shortened(trace.name, 48), colour_of(trace), 1, ink);
      for (const Bucket& bucket : trace.buckets) missing += bucket.missing;
    }
    if (missing > 0) item(with_commas(missing) + " without a value", gap_shade, 7, faint_ink);
  }

  void draw_lane(Lane& lane) {
    draw_legend(lane);
    const double top = y_;
    y_ += lane.axis.from;
    lane.axis.from = y_;
    lane.axis.to = top;

    for (const Trace& trace : lane.traces)
      if (!is_mostly_null(trace)) shade_gaps(trace, top);
    std::string lines;
    for (const Tick& tick : time_ticks_)
      lines += format("M{} {}V{}", std::floor(time_.pixel(tick.value)) + 0.5, top, y_);
    for (const Tick& tick : lane.ticks) {
      const double y = std::floor(lane.axis.pixel(tick.value)) + 0.5;
      lines += format("M{} {}H{}", records_.from, y, records_.to);
      text(records_.from - 8, y + 4, tick.label, faint_ink, R"(text-anchor="end")");
    }
    path(lines, grid, 1);
    path(format("M{} {}H{}", records_.from, y_ + 0.5, records_.to), frame, 1);
    for (const Trace& trace : lane.traces)
      if (!is_scattered(trace)) draw_trace(trace, lane);
    for (const Trace& trace : lane.traces)
      if (is_scattered(trace)) draw_marks(trace, lane);
  }

  /// The middle of a bucket; half way between two for a position such as 2.5.
  double x_of(double bucket) const {
    const Coordinate record = (bucket + 0.5L) * envelope_.bucket_size() - 0.5L;
    return records_.pixel(std::clamp(record, records_.low, records_.high));
  }

  /// Shades the lane where there is no value at all, and a strip below it wherever any is missing.
  void shade_gaps(const Trace& trace, double top) {
    std::string empty;
    std::string strip;
    const auto boxes = [&](std::string& steps, double upper, double lower) {
      return [=, this, &steps](std::size_t begin, std::size_t end) {
        const double left = x_of(begin - 0.5);
        steps += box(left, upper, std::max(x_of(end - 0.5), left + 1), lower);
      };
    };
    for_stretches(trace.buckets, [](const Bucket& bucket) { return !bucket.has_values(); }, boxes(empty, top, y_));
    for_stretches(trace.buckets, [](const Bucket& bucket) { return bucket.missing > 0; }, boxes(strip, y_ - 4, y_));
    path(empty, "none", 0, "#f3f5f7");
    path(strip, "none", 0, gap_shade);
  }

  static std::string mark(double x, double y, double radius, const char* colour) {
    return format("<circle cx=\"{}\" cy=\"{}\" r=\"{}\" fill=\"{}\"/>\n", tenths(x), tenths(y), radius, colour);
  }

  /// Where a bucket has several values, its least and its greatest are marked. A flag is marked where it is 1.
  void draw_marks(const Trace& trace, const Lane& lane) {
    const double radius = marks_of(trace) > style_.width / 4 ? 2 : 3.5;
    if (is_rare_flag(trace))
      path(format("M{} {}H{}", records_.from, tenths(lane.axis.pixel(0)), records_.to), colour_of(trace), 1.4);
    for (std::size_t i = 0; i < trace.buckets.size(); ++i) {
      const Bucket& bucket = trace.buckets[i];
      const double x = x_of(static_cast<double>(i));
      if (is_rare_flag(trace) ? bucket.high == 1 : bucket.has_values())
        body_ += mark(x, lane.axis.pixel(bucket.high), radius, colour_of(trace));
      if (!is_rare_flag(trace) && bucket.low < bucket.high)
        body_ += mark(x, lane.axis.pixel(bucket.low), radius, colour_of(trace));
    }
  }

  void draw_trace(const Trace& trace, const Lane& lane) {
    const bool band = envelope_.bucket_size() > 1;
    const bool is_roomy = records_.pixel(1) - records_.from >= least_dot_spacing;
    std::string outline;
    std::string dots;
    const auto point = [&](char step, std::size_t i, double value) {
      return format("{}{} {}", step, tenths(x_of(static_cast<double>(i))), tenths(lane.axis.pixel(value)));
    };
    const auto draw = [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        outline += point(i == begin ? 'M' : 'L', i, trace.buckets[i].high);
        if (is_roomy || (end - begin == 1 && trace.buckets[i].low == trace.buckets[i].high))
          dots += point('M', i, trace.buckets[i].high) + "h0.01";
      }
      for (std::size_t i = end; band && i > begin; --i) outline += point('L', i - 1, trace.buckets[i - 1].low);
      if (band) outline += 'Z';
    };
    for_stretches(trace.buckets, [](const Bucket& bucket) { return bucket.has_values(); }, draw);
    body_ += "<g fill-opacity=\"0.35\">\n";
    path(outline, colour_of(trace), band ? 1.1 : 1.4, band ? colour_of(trace) : "none");
    path(dots, colour_of(trace), is_roomy ? 5 : 4);
    body_ += "</g>\n";
  }

  const Envelope& envelope_;
  std::vector<Lane> lanes_;
};

} // namespace

std::string plot_svg(const Envelope& envelope, const PlotStyle& style, const Timeline& timeline) {
  return Picture(envelope, style, timeline).svg();
}

} // namespace rql::svg
