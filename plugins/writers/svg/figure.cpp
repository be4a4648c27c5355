#include "figure.hpp"

#include <algorithm>
#include <cmath>

#include <rql/printable.hpp>

namespace rql::svg {
namespace {

constexpr double margin = 24;
constexpr double title_height = 44;
constexpr double time_axis_height = 54;

std::string xml_text(std::string_view text) {
  std::string out;
  for (const char letter : printable(text))
    out += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : std::string(1, letter);
  // XML forbids these two, even as references.
  for (const auto& [bytes, spelling] : {std::pair{"\xEF\xBF\xBE", "\\u{fffe}"}, {"\xEF\xBF\xBF", "\\u{ffff}"}})
    for (std::size_t at = 0; (at = out.find(bytes, at)) != std::string::npos;) out.replace(at, 3, spelling);
  return out;
}

struct TimeUnit {
  const char* name;
  Coordinate seconds;
};

TimeUnit unit_for(Coordinate span, Coordinate end) {
  if (end < 1e-3) return {"\u00b5s", 1e-6L};
  if (end < 1) return {"ms", 1e-3L};
  if (span < 600) return {"s", 1};
  if (span < 36'000) return {"min", 60};
  return span < 5 * 86'400 ? TimeUnit{"h", 3600} : TimeUnit{"days", 86'400};
}

/// As in " at 250 Hz" or ", one every 10 min".
std::string rate_of(const Fraction& interval) {
  const auto spelt = [](const Fraction& number) { return rounded(number.to_double(), std::chars_format::general, 7); };
  if (interval <= 1) return format(" at {} Hz", spelt(1 / interval));
  for (const auto& [unit, seconds] : {std::pair("day", 86'400), std::pair("hour", 3600), std::pair("minute", 60)})
    if (const Fraction count = interval / seconds; count.denominator() == 1)
      return count == 1 ? format(", one every {}", unit) : format(", one every {} {}s", spelt(count), unit);
  return format(", one every {} s", spelt(interval));
}

} // namespace

std::string shortened(std::string_view text, std::size_t most) {
  std::string_view rest = text;
  for (std::size_t taken = 0; taken < most && !rest.empty(); ++taken) take_character(rest);
  return std::string(text.substr(0, text.size() - rest.size())) + (rest.empty() ? "" : "...");
}

AxisCaption caption_of(const SlotAxis& axis, std::size_t length) {
  const double farthest = std::max(std::abs(axis.position(0)), std::abs(axis.position(length - 1)));
  if (axis.unit == "Hz") return farthest >= 5000 ? AxisCaption{"frequency (kHz)", 1e-3} : AxisCaption{"frequency (Hz)"};
  if (axis.unit == "s") return farthest < 1 ? AxisCaption{"offset (ms)", 1e3} : AxisCaption{"offset (s)"};
  return {axis.unit.empty() ? "number" : axis.unit};
}

bool look_like_powers(const SlotAxis& axis, double low, double high) {
  const bool is_share = high > 0.5 && high <= 1 + 1e-9 && low > 1e-6;
  return axis.unit == "Hz" && low >= 0 && high > 1000 * low && !is_share;
}

std::string Figure::with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

void Figure::lay_out_time(double left_room, double right_room, bool has_cells) {
  const std::int64_t first = timeline_.first;
  const std::int64_t count = timeline_.length;
  // Where the last interval is too short to see, showing it puts a label at a round end such as 5 s.
  const std::int64_t end = count - (!has_cells && count < style_.width / 4 ? 1 : 0);
  records_ = {0, std::max<Coordinate>(end, 1), std::round(margin + left_room), style_.width - margin - right_room};
  if (!timeline_.clock.stretches.empty()) {
    time_ = records_;
    time_ticks_ = timeline_.clock.ticks(records_, style_.interval->to_double());
    time_title_ = timeline_.clock.title();
    return;
  }
  Coordinate per_record = 1;
  if (style_.interval) {
    per_record = Coordinate(style_.interval->numerator()) / Coordinate(style_.interval->denominator());
    const TimeUnit unit = unit_for(records_.high * per_record, (first + records_.high) * per_record);
    per_record /= unit.seconds;
    time_title_ = format("time ({})", unit.name);
  }
  time_ = {first * per_record, (first + records_.high) * per_record, records_.from, records_.to};
  time_ticks_ = time_.ticks(70, !style_.interval);
  if (!time_ticks_.empty())
    time_ticks_ = time_.ticks(std::max(70.0, 24 + time_ticks_.back().label.size() * letter_width), !style_.interval);
}

void Figure::lay_out_positions(double left_room, Coordinate low, Coordinate high, std::string title, bool whole) {
  records_ = time_ = {low, high, std::round(margin + left_room), style_.width - margin};
  time_ticks_ = time_.ticks(70, whole);
  time_title_ = std::move(title);
  shows_time_ = false;
}

void Figure::draw_title(std::string_view method) {
  std::string facts;
  if (shows_time_) facts = with_commas(timeline_.records) + (timeline_.records == 1 ? " record" : " records");
  if (shows_time_ && style_.interval && timeline_.records == timeline_.length) facts += rate_of(*style_.interval);
  if (!method.empty()) facts += format("{}{}", facts.empty() ? "" : " \u00b7 ", method);
  const double room = records_.to - records_.from - facts.size() * letter_width;
  text(records_.from, 32, shortened(style_.title, std::max(room / 9.5, 12.0)), ink,
       R"(font-size="17" font-weight="600")");
  if (!facts.empty()) text(records_.to, 32, facts, faint_ink, R"(text-anchor="end")");
  y_ = title_height;
}

std::string Figure::time_grid(double top) const {
  std::string lines;
  for (const Tick& tick : time_ticks_) lines += format("M{} {}V{}", std::floor(time_.pixel(tick.value)) + 0.5, top, y_);
  return lines;
}

void Figure::mark_pauses() {
  std::string lines;
  double last = 0;
  for (const Stretch& stretch : timeline_.clock.stretches)
    if (const double x = std::floor(records_.pixel(stretch.position - 0.5L)) + 0.5; stretch.position > 0 && x > last)
      lines += format("M{} {}V{}", last = x, title_height + 28, y_ + 5);
  if (lines.empty()) return;
  body_ += "<g stroke-dasharray=\"2 5\">\n";
  path(lines, ink, 1);
  body_ += "</g>\n";
}

std::string Figure::finish() {
  mark_pauses();
  constexpr const char* centred = R"(text-anchor="middle")";
  for (const Tick& tick : time_ticks_) {
    const double half = tick.label.size() * letter_width / 2;
    text(std::max(half, std::min(time_.pixel(tick.value), style_.width - half)), y_ + 19, tick.label, faint_ink,
         centred);
  }
  text((records_.from + records_.to) / 2, y_ + 40, time_title_, ink, centred);
  const std::int64_t width = style_.width;
  const double height = y_ + time_axis_height;
  return format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" viewBox="0 0 {} {}" )"
                R"(font-family="Inter, 'Helvetica Neue', Arial, sans-serif" font-size="12" )"
                R"(stroke-linejoin="round" stroke-linecap="round">)"
                "\n<title>{}</title>\n"
                R"(<rect width="{}" height="{}" fill="#fff"/>)"
                "\n{}</svg>\n",
                width, height, width, height, xml_text(style_.title), width, height, body_);
}

void Figure::text(double x, double y, std::string_view content, const char* colour, std::string_view attributes) {
  body_ += format("<text x=\"{}\" y=\"{}\" fill=\"{}\" {}>{}</text>\n", tenths(x), tenths(y), colour, attributes,
                  xml_text(content));
}

void Figure::path(const std::string& steps, const char* stroke, double width, const char* fill) {
  if (steps.empty()) return;
  body_ += format("<path stroke=\"{}\" stroke-width=\"{}\" fill=\"{}\" d=\"{}\"/>\n", stroke, width, fill, steps);
}

std::string Figure::box(double left, double top, double right, double bottom) {
  return format("M{} {}H{}V{}H{}Z", tenths(left), tenths(top), tenths(right), tenths(bottom), tenths(left));
}

} // namespace rql::svg
