#include "core/present/plot.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/present/axis.hpp"
#include "core/present/printable.hpp"

namespace rql::present {
namespace {

/// Told apart with the common kinds of colour blindness.
constexpr const char* palette[] = {"#1f6fb2", "#d55e00", "#009e73", "#b5519c",
                                   "#d99a00", "#3fa7dd", "#6a51a3", "#59636e"};
constexpr const char* ink = "#1f2328";
constexpr const char* faint_ink = "#636c76";
constexpr const char* grid = "#e6e9ed";
constexpr const char* frame = "#c4cbd3";
constexpr const char* gap_shade = "#d5dae0";

// In pixels.
constexpr double margin = 24;
constexpr double title_height = 44;
constexpr double legend_height = 28;
constexpr double time_axis_height = 54;
constexpr double letter_width = 7.2;
constexpr double least_dot_spacing = 9;

std::string xml_text(std::string_view text) {
  std::string out;
  for (const char letter : printable(text))
    out += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : std::string(1, letter);
  return out;
}

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

struct TimeUnit {
  const char* name;
  Coordinate seconds;
};

TimeUnit unit_for(Coordinate span, Coordinate end) {
  if (end < 1e-3) return {"\u00b5s", 1e-6L};
  if (end < 1) return {"ms", 1e-3L};
  if (span < 600) return {"s", 1};
  return span < 36'000 ? TimeUnit{"min", 60} : TimeUnit{"h", 3600};
}

/// Traces that share a vertical scale.
struct Lane {
  std::span<const Trace> traces;
  Axis axis;
  std::vector<Tick> ticks = {};
};

Lane lane_of(std::span<const Trace> traces, double height) {
  Bucket all;
  for (const Trace& trace : traces)
    for (const Bucket& bucket : trace.buckets) all = {std::min(all.low, bucket.low), std::max(all.high, bucket.high)};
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

class Picture {
public:
  Picture(const Envelope& envelope, const PlotStyle& style) : envelope_(envelope), style_(style) {
    const std::span traces(envelope.traces());
    const std::size_t per_lane = style.overlay ? traces.size() : 1;
    const double height = std::round(std::max(330 / std::pow(traces.size() / per_lane, 0.72), 84.0));
    for (std::size_t i = 0; i < traces.size(); i += per_lane)
      lanes_.push_back(lane_of(traces.subspan(i, per_lane), height));

    std::size_t longest_label = 2;
    for (const Lane& lane : lanes_)
      for (const Tick& tick : lane.ticks) longest_label = std::max(longest_label, display_width(tick.label));
    const double left = std::round(margin + longest_label * letter_width);
    // Running on to the end of the last interval, where that cannot be seen, puts a label at a round end such as 5 s.
    const std::int64_t end = envelope.count() - (envelope.count() < style.width / 4 ? 1 : 0);
    records_ = {0, std::max<Coordinate>(end, 1), left, style.width - margin};
    choose_time_axis();
  }

  std::string svg() {
    draw_title();
    for (Lane& lane : lanes_) draw_lane(lane);
    draw_time_labels();
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                       R"(font-family="Inter, 'Helvetica Neue', Arial, sans-serif" font-size="12" )"
                       R"(stroke-linejoin="round" stroke-linecap="round">)"
                       "\n<title>{2}</title>\n"
                       R"(<rect width="{0}" height="{1}" fill="#fff"/>)"
                       "\n{3}</svg>\n",
                       style_.width, y_ + time_axis_height, xml_text(style_.title), body_);
  }

private:
  void choose_time_axis() {
    Coordinate per_record = 1;
    if (style_.interval) {
      per_record = Coordinate(style_.interval->numerator()) / Coordinate(style_.interval->denominator());
      const TimeUnit unit = unit_for(records_.high * per_record, (envelope_.first() + records_.high) * per_record);
      per_record /= unit.seconds;
      time_title_ = fmt::format("time ({})", unit.name);
    }
    time_ = {envelope_.first() * per_record, (envelope_.first() + records_.high) * per_record, records_.from,
             records_.to};
    time_ticks_ = time_.ticks(70, !style_.interval);
    if (!time_ticks_.empty())
      time_ticks_ = time_.ticks(std::max(70.0, 24 + time_ticks_.back().label.size() * letter_width), !style_.interval);
  }

  void text(double x, double y, std::string_view content, const char* colour, std::string_view attributes = {}) {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" fill=\"{}\" {}>{}</text>\n", x, y, colour, attributes,
                         xml_text(content));
  }

  void path(const std::string& steps, const char* stroke, double width, const char* fill = "none") {
    if (steps.empty()) return;
    body_ +=
        fmt::format("<path stroke=\"{}\" stroke-width=\"{}\" fill=\"{}\" d=\"{}\"/>\n", stroke, width, fill, steps);
  }

  static std::string box(double left, double top, double right, double bottom) {
    return fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}Z", left, top, right, bottom);
  }

  void draw_title() {
    std::string facts = with_commas(envelope_.count()) + (envelope_.count() == 1 ? " record" : " records");
    if (const auto& interval = style_.interval)
      facts += *interval <= 1 ? fmt::format(" at {:.7g} Hz", 1 / interval->to_double())
                              : fmt::format(", one every {:.7g} s", interval->to_double());
    if (envelope_.bucket_size() > 1) facts += " \u00b7 min/max envelope";
    const double room = records_.to - records_.from - facts.size() * letter_width;
    text(records_.from, 32, abridged(style_.title, std::max(room / 9.5, 12.0)), ink,
         R"(font-size="17" font-weight="600")");
    text(records_.to, 32, facts, faint_ink, R"(text-anchor="end")");
    y_ = title_height;
  }

  const char* colour_of(const Trace& trace) const {
    return palette[static_cast<std::size_t>(&trace - envelope_.traces().data()) % std::size(palette)];
  }

  void draw_legend(const Lane& lane) {
    double x = records_.from;
    y_ += legend_height;
    const auto item = [&](const std::string& label, const char* swatch, double thickness, const char* colour) {
      const double width = 22 + display_width(label) * letter_width;
      if (x > records_.from && x + width > records_.to) {
        x = records_.from;
        y_ += 18;
      }
      path(box(x + 1, y_ - 12 - thickness / 2, x + 14, y_ - 12 + thickness / 2), swatch, 2, swatch);
      text(x + 21, y_ - 8, label, colour);
      x += width + 16;
    };
    std::int64_t missing = 0;
    for (const Trace& trace : lane.traces) {
      item(abridged(trace.name, 48), colour_of(trace), 1, ink);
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

    for (const Trace& trace : lane.traces) shade_gaps(trace, top);
    std::string lines;
    for (const Tick& tick : time_ticks_)
      lines += fmt::format("M{} {}V{}", std::floor(time_.pixel(tick.value)) + 0.5, top, y_);
    for (const Tick& tick : lane.ticks) {
      const double y = std::floor(lane.axis.pixel(tick.value)) + 0.5;
      lines += fmt::format("M{} {}H{}", records_.from, y, records_.to);
      text(records_.from - 8, y + 4, tick.label, faint_ink, R"(text-anchor="end")");
    }
    path(lines, grid, 1);
    path(fmt::format("M{} {}H{}", records_.from, y_ + 0.5, records_.to), frame, 1);
    for (const Trace& trace : lane.traces) draw_trace(trace, lane);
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

  void draw_trace(const Trace& trace, const Lane& lane) {
    const bool band = envelope_.bucket_size() > 1;
    const bool sparse = records_.pixel(1) - records_.from >= least_dot_spacing;
    std::string outline;
    std::string dots;
    const auto point = [&](char step, std::size_t i, double value) {
      return fmt::format("{}{:.1f} {:.1f}", step, x_of(static_cast<double>(i)), lane.axis.pixel(value));
    };
    const auto draw = [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        outline += point(i == begin ? 'M' : 'L', i, trace.buckets[i].high);
        if (sparse || (end - begin == 1 && trace.buckets[i].low == trace.buckets[i].high))
          dots += point('M', i, trace.buckets[i].high) + "h0.01";
      }
      for (std::size_t i = end; band && i > begin; --i) outline += point('L', i - 1, trace.buckets[i - 1].low);
      if (band) outline += 'Z';
    };
    for_stretches(trace.buckets, [](const Bucket& bucket) { return bucket.has_values(); }, draw);
    body_ += "<g fill-opacity=\"0.35\">\n";
    path(outline, colour_of(trace), band ? 1.1 : 1.4, band ? colour_of(trace) : "none");
    path(dots, colour_of(trace), sparse ? 5 : 2.5);
    body_ += "</g>\n";
  }

  void draw_time_labels() {
    constexpr const char* centred = R"(text-anchor="middle")";
    for (const Tick& tick : time_ticks_) {
      const double half = tick.label.size() * letter_width / 2;
      text(std::min(time_.pixel(tick.value), style_.width - half), y_ + 19, tick.label, faint_ink, centred);
    }
    text((records_.from + records_.to) / 2, y_ + 40, time_title_, ink, centred);
  }

  const Envelope& envelope_;
  const PlotStyle& style_;
  std::vector<Lane> lanes_;
  /// The horizontal axis, in records from the first one shown and in the units of its labels.
  Axis records_;
  Axis time_;
  std::vector<Tick> time_ticks_;
  std::string time_title_ = "record";

  std::string body_;
  /// How far down the picture has been drawn.
  double y_ = 0;
};

} // namespace

std::string plot_svg(const Envelope& envelope, const PlotStyle& style) { return Picture(envelope, style).svg(); }

} // namespace rql::present
