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
constexpr double strip_height = 22;
constexpr double least_dot_spacing = 9;

enum class Look : std::uint8_t {
  /// Or a band, where a bucket has several records.
  line,
  /// A mark at each value, of a trace that is mostly NULL.
  marks,
  /// A mark at each 1, of a flag that is mostly 0.
  events,
  /// Shading, where any other flag is 1 or where runs last.
  spans
};

Look look_of(const Trace& trace, std::int64_t records) {
  if (trace.holds_starts && trace.values.records > 0 && trace.values.records < records) return Look::spans;
  if (trace.is_flag && trace.ones.are_scattered(trace.values.records, 10)) return Look::events;
  if (trace.values.are_scattered(records, 2)) return Look::marks;
  return trace.is_flag && trace.ones.records > 0 && trace.ones.records < records ? Look::spans : Look::line;
}

/// Traces that share a vertical scale.
struct Lane {
  std::span<const Trace> traces;
  /// The first of them that is a line. Events are marked on it.
  const Trace* signal = nullptr;
  /// Not so if it has only spans and events.
  bool has_scale = false;
  Axis axis = {};
  std::vector<Tick> ticks = {};
};

/// Calls `visit(begin, end)` for each longest span of buckets that pass the test.
void for_spans(const std::vector<Bucket>& buckets, const auto& test, const auto& visit) {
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
    for (std::size_t i = 0; i < traces.size(); i += per_lane) lanes_.push_back(lane_of(traces.subspan(i, per_lane)));
    const auto scaled = std::max<std::ptrdiff_t>(std::ranges::count_if(lanes_, &Lane::has_scale), 1);
    for (Lane& lane : lanes_) choose_scale(lane, std::round(std::max(330 / std::pow(scaled, 0.72), 84.0)));

    const auto has_spans = [&](const Trace& trace) { return look(trace) == Look::spans; };
    if (std::ranges::count_if(traces, has_spans) == 1) only_spans_ = &*std::ranges::find_if(traces, has_spans);

    std::size_t longest_label = 2;
    for (const Lane& lane : lanes_)
      for (const Tick& tick : lane.ticks) longest_label = std::max(longest_label, display_width(tick.label));
    lay_out_time(longest_label * letter_width, 0, false);
  }

  std::string svg() {
    const auto is_band = [&](const Trace& trace) { return envelope_.bucket_size() > 1 && look(trace) == Look::line; };
    draw_title(std::ranges::any_of(envelope_.traces(), is_band) ? "min/max envelope" : "");
    for (Lane& lane : lanes_) draw_lane(lane);
    return finish();
  }

private:
  Look look(const Trace& trace) const { return look_of(trace, envelope_.count()); }

  /// Whether its NULLs are values that are missing, and not just the times at which nothing happened.
  bool has_gaps(const Trace& trace) const {
    if (look(trace) == Look::spans) return !trace.holds_starts && trace.ones.records < trace.values.records;
    return !trace.values.are_scattered(envelope_.count(), 2);
  }

  bool needs_scale(const Trace& trace) const { return look(trace) == Look::line || look(trace) == Look::marks; }

  Lane lane_of(std::span<const Trace> traces) const {
    Lane lane{traces};
    for (const Trace& trace : traces) {
      if (lane.signal == nullptr && look(trace) == Look::line) lane.signal = &trace;
      lane.has_scale |= needs_scale(trace);
    }
    return lane;
  }

  void choose_scale(Lane& lane, double height) const {
    lane.axis = {0, 1, lane.has_scale ? height : strip_height, 0};
    Bucket all;
    bool whole = true;
    for (const Trace& trace : lane.traces) {
      if (!needs_scale(trace)) continue;
      whole &= is_whole(trace.type);
      for (const Bucket& bucket : trace.buckets) all = all.with(bucket);
    }
    if (!all.has_values()) return;
    const Coordinate span = Coordinate{all.high} - all.low;
    const Coordinate room = span > 0 ? span * 0.07L : std::max(std::abs(all.low) * 0.1, 1.0);
    lane.axis = {all.low - room, all.high + room, height, 0};
    lane.ticks = lane.axis.ticks(26, whole);
  }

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
      const std::string name = shortened(trace.name, 48);
      const auto counted = [&](std::int64_t count, std::string_view what) {
        return format("{}: {} {}{}", name, with_commas(count), what, count == 1 ? "" : "s");
      };
      switch (look(trace)) {
      case Look::line: item(name, colour_of(trace), 1, ink); break;
      case Look::events: item(counted(trace.ones.records, "event"), colour_of(trace), 0, ink); break;
      case Look::marks:
        item(trace.values.records < timeline_.records ? counted(trace.values.records, "value") : name, colour_of(trace),
             0, ink);
        break;
      case Look::spans:
        item(counted(trace.holds_starts ? trace.values.records : trace.ones.runs, "run"), colour_of(trace), 7, ink);
      }
      for (const Bucket& bucket : trace.buckets) missing += has_gaps(trace) ? bucket.missing : 0;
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
      if (has_gaps(trace)) shade_gaps(trace, top);
    std::string lines = time_grid(top);
    for (const Tick& tick : lane.ticks) {
      const double y = std::floor(lane.axis.pixel(tick.value)) + 0.5;
      lines += format("M{} {}H{}", records_.from, y, records_.to);
      text(records_.from - 8, y + 4, tick.label, faint_ink, R"(text-anchor="end")");
    }
    path(lines, grid, 1);
    path(format("M{} {}H{}", records_.from, y_ + 0.5, records_.to), frame, 1);
    for (const Trace& trace : lane.traces)
      if (look(trace) == Look::spans) shade_spans(trace, top, lane.has_scale ? 0.16 : 0.6);
    if (only_spans_ != nullptr && !style_.overlay && lane.has_scale) shade_spans(*only_spans_, top, 0.12);
    for (const Trace& trace : lane.traces)
      if (look(trace) == Look::line) draw_line(trace, lane);
    for (const Trace& trace : lane.traces) {
      if (look(trace) == Look::marks) draw_marks(trace, lane);
      if (look(trace) == Look::events) draw_events(trace, lane);
    }
  }

  /// The middle of a bucket; half way between two for a position such as 2.5.
  double x_of(double bucket) const {
    const Coordinate record = (bucket + 0.5L) * envelope_.bucket_size() - 0.5L;
    return records_.pixel(std::clamp(record, records_.low, records_.high));
  }

  /// It is at least a pixel wide, however few records the buckets have.
  std::string box_over(std::size_t begin, std::size_t end, double top, double bottom) const {
    const double left = x_of(begin - 0.5);
    return box(left, top, std::max(x_of(end - 0.5), left + 1), bottom);
  }

  void shade_spans(const Trace& trace, double top, double opacity) {
    std::string boxes;
    for_spans(
        trace.buckets, [&](const Bucket& bucket) { return trace.holds_starts ? bucket.is_in_run : bucket.high == 1; },
        [&](std::size_t begin, std::size_t end) { boxes += box_over(begin, end, top, y_); });
    body_ += format("<g class=\"spans\" fill-opacity=\"{}\">\n", opacity);
    path(boxes, "none", 0, colour_of(trace));
    body_ += "</g>\n";
  }

  /// Shades the lane where there is no value at all, and a strip below it wherever any is missing.
  void shade_gaps(const Trace& trace, double top) {
    std::string empty;
    std::string strip;
    const auto boxes = [&](std::string& steps, double upper, double lower) {
      return [=, this, &steps](std::size_t begin, std::size_t end) { steps += box_over(begin, end, upper, lower); };
    };
    for_spans(trace.buckets, [](const Bucket& bucket) { return !bucket.has_values(); }, boxes(empty, top, y_));
    for_spans(trace.buckets, [](const Bucket& bucket) { return bucket.missing > 0; }, boxes(strip, y_ - 4, y_));
    path(empty, "none", 0, "#f3f5f7");
    path(strip, "none", 0, gap_shade);
  }

  static std::string mark(double x, double y, double radius, const char* colour) {
    return format("<circle cx=\"{}\" cy=\"{}\" r=\"{}\" fill=\"{}\"/>\n", tenths(x), tenths(y), radius, colour);
  }

  double radius_for(std::int64_t marks) const { return marks > style_.width / 4 ? 2 : 3.5; }

  /// Where a bucket has several values, its least and its greatest are marked. A value at the end of a run is about the
  /// whole run, so a line leads up to it.
  void draw_marks(const Trace& trace, const Lane& lane) {
    const double radius = radius_for(trace.values.records);
    const Trace* const runs = only_spans_ != nullptr && only_spans_->holds_starts ? only_spans_ : nullptr;
    std::string lines;
    std::size_t start = 0;
    for (std::size_t i = 0; i < trace.buckets.size(); ++i) {
      const Bucket& bucket = trace.buckets[i];
      const bool ends_run = runs != nullptr && runs->buckets[i].has_values();
      if (bucket.has_values()) {
        const double x = x_of(static_cast<double>(i));
        const double y = lane.axis.pixel(bucket.high);
        body_ += mark(x, y, radius, colour_of(trace));
        if (bucket.low < bucket.high) body_ += mark(x, lane.axis.pixel(bucket.low), radius, colour_of(trace));
        if (ends_run) lines += format("M{} {}H{}", tenths(x_of(static_cast<double>(start))), tenths(y), tenths(x));
      }
      if (ends_run || (runs != nullptr && !runs->buckets[i].is_in_run)) start = i + 1;
    }
    path(lines, colour_of(trace), 2);
  }

  /// An event is marked on the lane's signal, at whichever end of the bucket is further from the signal's mean, as that
  /// is where a peak or a trough lies. Where there is no signal, it is marked just above the foot of the lane.
  void draw_events(const Trace& trace, const Lane& lane) {
    const std::vector<Bucket> under =
        lane.signal != nullptr ? lane.signal->buckets : std::vector<Bucket>(trace.buckets.size());
    const auto middle = [](const Bucket& bucket) { return (Coordinate{bucket.low} + bucket.high) / 2; };
    Coordinate mean = 0;
    const auto count = std::ranges::count_if(under, &Bucket::has_values);
    for (const Bucket& bucket : under) mean += bucket.has_values() ? middle(bucket) / count : 0;

    for (std::size_t i = 0; i < trace.buckets.size(); ++i) {
      if (trace.buckets[i].high != 1) continue;
      double y = y_ - strip_height / 2;
      if (under[i].has_values()) y = lane.axis.pixel(middle(under[i]) >= mean ? under[i].high : under[i].low);
      body_ += mark(x_of(static_cast<double>(i)), y, radius_for(trace.ones.records), colour_of(trace));
    }
  }

  void draw_line(const Trace& trace, const Lane& lane) {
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
    for_spans(trace.buckets, [](const Bucket& bucket) { return bucket.has_values(); }, draw);
    body_ += "<g fill-opacity=\"0.35\">\n";
    path(outline, colour_of(trace), band ? 1.1 : 1.4, band ? colour_of(trace) : "none");
    path(dots, colour_of(trace), is_roomy ? 5 : 4);
    body_ += "</g>\n";
  }

  const Envelope& envelope_;
  std::vector<Lane> lanes_;
  /// If just one trace has spans, they are shaded in every lane.
  const Trace* only_spans_ = nullptr;
};

} // namespace

std::string plot_svg(const Envelope& envelope, const PlotStyle& style, const Timeline& timeline) {
  return Picture(envelope, style, timeline).svg();
}

} // namespace rql::svg
