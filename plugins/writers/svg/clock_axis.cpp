#include "clock_axis.hpp"

#include <cmath>
#include <ctime>
#include <ranges>

#include <rql/format.hpp>

namespace rql::svg {
namespace {

constexpr std::int64_t day = 86'400;
/// In pixels.
constexpr double label_spacing = 100;

/// A step of at least so many seconds, by which a clock counts.
Coordinate clock_step(Coordinate least) {
  if (least <= 1) return round_step(least);
  for (const int seconds : {2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10'800, 21'600, 43'200})
    if (seconds >= least) return seconds;
  return std::max(round_step(least / day), 1.0L) * day;
}

/// The time of day, as finely as the step needs, or the date where that says more.
std::string clock_label(Coordinate wall, Coordinate step, bool needs_date) {
  const auto whole = static_cast<std::time_t>(std::floor(wall + std::min(step, 1.0L) / 2));
  const Coordinate part = std::max(wall - whole, 0.0L);
  std::tm parts{};
  gmtime_r(&whole, &parts);
  char text[64];
  const auto spelt = [&](const char* pattern) {
    return std::string(text, std::strftime(text, sizeof text, pattern, &parts));
  };
  if (step >= 60 && whole % day == 0) return spelt("%F");
  const int decimals = static_cast<int>(std::ceil(-std::log10(step) - 1e-9L));
  return (needs_date ? spelt("%m-%d ") : "") + spelt(step >= 60 ? "%R" : "%T") +
         (step < 1 ? rounded(part, std::chars_format::fixed, decimals).substr(1) : "");
}

} // namespace

void WallClock::add(const RecordBatch& records, std::int64_t first, Coordinate interval, ExportOutput& out) {
  const auto stretch_at = [&](std::int64_t index) {
    const Time time = out.clock(index);
    return Stretch{index - first, Coordinate(time.nanoseconds()) / Time::nanoseconds_per_second + time.utc_offset};
  };
  const auto goes_on = [&](std::size_t row) {
    const auto [position, wall] = stretch_at(records.index(row));
    return std::abs(wall - stretches.back().wall - (position - stretches.back().position) * interval) < 1e-6L;
  };
  if (stretches.empty()) {
    stretches.push_back(stretch_at(first));
    start = out.clock_text(first);
  }
  for (std::size_t row = 0; !goes_on(records.size() - 1);) {
    const auto rest = std::views::iota(row, records.size());
    row = *std::ranges::partition_point(rest, goes_on);
    stretches.push_back(stretch_at(records.index(row)));
  }
}

std::vector<Tick> WallClock::ticks(const Axis& positions, Coordinate interval) const {
  const Coordinate step = clock_step(positions.high * interval * label_spacing / (positions.to - positions.from));
  const auto day_of = [&](Coordinate wall) { return std::floor((wall + std::min(step, 1.0L) / 2) / day); };
  std::vector<Tick> ticks;
  Coordinate last_day = day_of(stretches[0].wall);
  for (auto stretch = stretches.begin(); stretch != stretches.end(); ++stretch) {
    const Coordinate end = stretch + 1 != stretches.end() ? stretch[1].position - 0.5L : positions.high + 1e-6L;
    for (int i = 0; i < positions.to; ++i) {
      const Coordinate wall = (std::ceil(stretch->wall / step - 1e-6L) + i) * step;
      const Coordinate position = stretch->position + (wall - stretch->wall) / interval;
      if (position > end) break;
      if (!ticks.empty() && positions.pixel(position) - positions.pixel(ticks.back().value) < label_spacing - 1)
        continue;
      ticks.push_back({position, clock_label(wall, step, day_of(wall) != last_day)});
      last_day = day_of(wall);
    }
  }
  return ticks;
}

std::string WallClock::title() const {
  const std::size_t time_at = start.find('T');
  const std::size_t zone_at = std::min(start.find_first_of("Z+-", time_at), start.size());
  const std::string zone = zone_at == start.size() ? ""
                           : start[zone_at] == 'Z' ? " (UTC)"
                                                   : " (UTC" + start.substr(zone_at) + ")";
  return format("clock time{}, from {}{}", zone, start.substr(0, time_at),
                stretches.size() > 1 ? " \u00b7 a dotted line is a pause" : "");
}

} // namespace rql::svg
