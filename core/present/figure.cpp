#include "core/present/figure.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/present/printable.hpp"

namespace rql::present {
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
  return span < 36'000 ? TimeUnit{"min", 60} : TimeUnit{"h", 3600};
}

} // namespace

std::string Figure::with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

void Figure::lay_out_time(std::int64_t first, std::int64_t count, double left_room, double right_room) {
  count_ = count;
  // Running on to the end of the last interval, where that cannot be seen, puts a label at a round end such as 5 s.
  const std::int64_t end = count - (count < style_.width / 4 ? 1 : 0);
  records_ = {0, std::max<Coordinate>(end, 1), std::round(margin + left_room), style_.width - margin - right_room};
  Coordinate per_record = 1;
  if (style_.interval) {
    per_record = Coordinate(style_.interval->numerator()) / Coordinate(style_.interval->denominator());
    const TimeUnit unit = unit_for(records_.high * per_record, (first + records_.high) * per_record);
    per_record /= unit.seconds;
    time_title_ = fmt::format("time ({})", unit.name);
  }
  time_ = {first * per_record, (first + records_.high) * per_record, records_.from, records_.to};
  time_ticks_ = time_.ticks(70, !style_.interval);
  if (!time_ticks_.empty())
    time_ticks_ = time_.ticks(std::max(70.0, 24 + time_ticks_.back().label.size() * letter_width), !style_.interval);
}

void Figure::draw_title(std::string_view method) {
  std::string facts = with_commas(count_) + (count_ == 1 ? " record" : " records");
  if (const auto& interval = style_.interval)
    facts += *interval <= 1 ? fmt::format(" at {:.7g} Hz", 1 / interval->to_double())
                            : fmt::format(", one every {:.7g} s", interval->to_double());
  if (!method.empty()) facts += fmt::format(" \u00b7 {}", method);
  const double room = records_.to - records_.from - facts.size() * letter_width;
  text(records_.from, 32, abridged(style_.title, std::max(room / 9.5, 12.0)), ink,
       R"(font-size="17" font-weight="600")");
  text(records_.to, 32, facts, faint_ink, R"(text-anchor="end")");
  y_ = title_height;
}

std::string Figure::finish() {
  constexpr const char* centred = R"(text-anchor="middle")";
  for (const Tick& tick : time_ticks_) {
    const double half = tick.label.size() * letter_width / 2;
    text(std::min(time_.pixel(tick.value), style_.width - half), y_ + 19, tick.label, faint_ink, centred);
  }
  text((records_.from + records_.to) / 2, y_ + 40, time_title_, ink, centred);
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                     R"(font-family="Inter, 'Helvetica Neue', Arial, sans-serif" font-size="12" )"
                     R"(stroke-linejoin="round" stroke-linecap="round">)"
                     "\n<title>{2}</title>\n"
                     R"(<rect width="{0}" height="{1}" fill="#fff"/>)"
                     "\n{3}</svg>\n",
                     style_.width, y_ + time_axis_height, xml_text(style_.title), body_);
}

void Figure::text(double x, double y, std::string_view content, const char* colour, std::string_view attributes) {
  body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" fill=\"{}\" {}>{}</text>\n", x, y, colour, attributes,
                       xml_text(content));
}

void Figure::path(const std::string& steps, const char* stroke, double width, const char* fill) {
  if (steps.empty()) return;
  body_ += fmt::format("<path stroke=\"{}\" stroke-width=\"{}\" fill=\"{}\" d=\"{}\"/>\n", stroke, width, fill, steps);
}

std::string Figure::box(double left, double top, double right, double bottom) {
  return fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}Z", left, top, right, bottom);
}

} // namespace rql::present
