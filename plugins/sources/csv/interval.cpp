// The interval that a column of times suggests: the slope of a line through them, made as round as their jitter allows.
#include <cmath>
#include <numeric>

#include "time_column.hpp"

namespace rql::csv {
namespace {

/// A positive number, rounded to so many significant digits.
Fraction with_digits(double number, int digits) {
  const int places = digits - 1 - static_cast<int>(std::floor(std::log10(number)));
  const Fraction kept = std::llround(number * std::pow(10.0, places));
  const Fraction scale = std::llround(std::pow(10.0, std::abs(places)));
  return places >= 0 ? kept / scale : kept * scale;
}

/// People choose a round interval, such as 0.004 s, whole minutes, or a round rate, such as 360 Hz.
std::optional<Fraction> roundest(double step, double tolerance) {
  if (!(step > 1e-9 && step < 1e9)) return std::nullopt;
  const auto error = [&](const Fraction& interval) { return std::abs(interval.to_double() - step); };
  for (const int unit : {86400, 3600, 60})
    if (const Fraction whole = Fraction(std::llround(step / unit)) * unit; whole != 0 && error(whole) <= tolerance)
      return whole;
  std::optional<Fraction> best;
  for (int digits = 1; digits <= 9 && !(best && error(*best) <= tolerance); ++digits)
    for (const Fraction& each : {with_digits(step, digits), Fraction(1) / with_digits(1 / step, digits)})
      if (each.is_small() && (step < 1 || each == with_digits(step, digits)) && (!best || error(each) < error(*best)))
        best = each;
  return best;
}

/// The line through times and their indices.
struct Line {
  /// The distance in steps that nine in ten of the times keep within.
  double jitter = 1;
  double step = 0;
  /// How far the step may be off.
  double tolerance = 0;
};

Line fit_line(std::span<const double> times, std::vector<double> indices) {
  const double span = indices.back(), count = static_cast<double>(times.size());
  const double mean_time = std::reduce(times.begin(), times.end()) / count;
  const double mean_index = std::reduce(indices.begin(), indices.end()) / count;
  for (double& index : indices) index -= mean_index;
  const double step = std::inner_product(indices.begin(), indices.end(), times.begin(), 0.0) /
                      std::inner_product(indices.begin(), indices.end(), indices.begin(), 0.0);
  if (!(step > 0)) return {};
  std::vector<double> distances;
  for (std::size_t i = 0; i < times.size(); ++i)
    distances.push_back(std::abs((times[i] - mean_time) / step - indices[i]));
  const auto most = distances.begin() + std::ssize(distances) * 9 / 10;
  std::ranges::nth_element(distances, most);
  // Over the whole file, a rounder step must not move the rows much further than their jitter does.
  return {*most, step, step * (std::min(3 * *most, 0.5) / span + 1e-9)};
}

/// The rows between the first and the last tick of a coarse clock fill those ticks, apart from the gaps.
std::optional<Fraction> coarse_interval(std::span<const double> times, double tick) {
  double rows = 0, seconds = 0, spans = 1;
  for (auto first = times.begin(), next = first; first != times.end(); first = next) {
    next = std::find_if(first, times.end(), [&](double time) { return time != *first; });
    if (next == times.end() || (first == times.begin() && *next != times.back())) continue;
    const bool is_whole = *next > *first && *next - *first < 1.5 * tick;
    rows += is_whole ? static_cast<double>(next - first) : 0;
    seconds += is_whole ? *next - *first : 0;
    spans += is_whole ? 0 : 1;
  }
  return rows != 0 ? roundest(seconds / rows, seconds / rows * std::min(spans / rows, 0.03)) : std::nullopt;
}

} // namespace

double usual_step(std::span<const double> times) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < times.size(); ++i)
    if (times[i] > times[i - 1]) steps.push_back(times[i] - times[i - 1]);
  if (steps.empty()) return 0;
  const auto median = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, median);
  return *median;
}

double rows_per_stamp(std::span<const double> times) {
  double stamps = 1;
  for (std::size_t i = 1; i < times.size(); ++i) stamps += times[i] != times[i - 1] ? 1 : 0;
  return std::max(1.0, static_cast<double>(times.size()) / stamps);
}

std::optional<Fraction> steady_interval(std::vector<double> times, bool may_be_coarse) {
  const double median = usual_step(times);
  if (median == 0) return std::nullopt;
  if (may_be_coarse && times.size() >= 8 && rows_per_stamp(times) > 1.3) return coarse_interval(times, median);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  // The steps that are about the median are neither gaps nor repeats.
  double sum = 0, singles = 0;
  for (std::size_t i = 1; i < times.size(); ++i)
    if (const double step = times[i] - times[i - 1]; std::abs(step / median - 1) < 0.55) {
      sum += step;
      ++singles;
    }

  // Either no row is missing, however wild the steps look, or the steps show where some are. Those are counted as a
  // listener follows a beat, so that one early or late row does not put the next one out.
  std::vector<double> positions{0}, beats{0};
  for (double beat = times[0]; const double time : std::span(times).subspan(1)) {
    const double count = std::round((time - beat) * singles / sum);
    positions.push_back(positions.back() + 1);
    beats.push_back(beats.back() + count);
    beat += count * sum / singles;
    beat += (time - beat) / 3;
  }
  const Line unbroken = fit_line(times, positions), broken = fit_line(times, beats);
  const Line line = unbroken.jitter < broken.jitter ? unbroken : broken;
  const bool is_mostly_gaps = singles < 0.6 * positions.back() && broken.jitter < unbroken.jitter;
  if (line.jitter >= 0.01 && (times.size() < 5 || line.jitter > 0.42 || is_mostly_gaps)) return std::nullopt;
  return roundest(line.step, line.tolerance);
}

std::optional<Fraction> common_interval(std::span<const double> times, const std::optional<Time>& start) {
  const double offset = start && !start->is_dated() ? start->seconds.to_double() : 0;
  for (std::int64_t scale = 1; scale <= 1'000'000'000; scale *= 10) {
    std::int64_t common = 0;
    const bool is_whole = std::ranges::all_of(times, [&](double time) {
      const double ticks = (time + offset) * static_cast<double>(scale);
      if (!(std::abs(ticks) < 1e15)) return false;
      common = std::gcd(common, static_cast<std::int64_t>(std::llround(ticks)));
      return std::abs(ticks - std::round(ticks)) < 1e-5 + 1e-15 * std::abs(ticks);
    });
    if (is_whole && common != 0 && Fraction(common, scale).is_small()) return Fraction(common, scale);
  }
  return std::nullopt;
}

} // namespace rql::csv
