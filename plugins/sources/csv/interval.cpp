// The interval that a column of times or a title suggests.
#include <algorithm>
#include <cmath>
#include <numeric>

#include <rql/names.hpp>

#include "survey.hpp"

namespace rql::csv {
namespace {

/// A positive number, rounded to so many significant digits.
Fraction with_digits(double number, int digits) {
  const int places = digits - 1 - static_cast<int>(std::floor(std::log10(number)));
  Fraction::Term scale = 1;
  for (int i = 0; i < std::abs(places); ++i) scale *= 10;
  const auto kept = static_cast<Fraction::Term>(std::round(number * std::pow(10.0, places)));
  return places >= 0 ? Fraction(kept, scale) : Fraction(kept * scale);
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
  double step = 0;
  /// The distance in steps that nine in ten of the times keep within.
  double jitter = 0;
  /// How far the step may be off.
  double tolerance = 0;
};

Line fit_line(std::span<const double> times, std::span<const double> indices) {
  const auto count = static_cast<double>(times.size());
  const double mean_time = std::accumulate(times.begin(), times.end(), 0.0) / count;
  const double mean_index = std::accumulate(indices.begin(), indices.end(), 0.0) / count;
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    products += (indices[i] - mean_index) * (times[i] - mean_time);
    squares += (indices[i] - mean_index) * (indices[i] - mean_index);
  }
  if (!(products > 0)) return {.jitter = 1};
  const double step = products / squares;
  std::vector<double> distances;
  for (std::size_t i = 0; i < times.size(); ++i)
    distances.push_back(std::abs((times[i] - mean_time) / step - (indices[i] - mean_index)));
  const auto most = distances.begin() + std::ssize(distances) * 9 / 10;
  std::ranges::nth_element(distances, most);
  // Over the whole file, a rounder step must not move the rows much further than their jitter does.
  return {step, *most, step * (std::min(3 * *most, 0.5) / (indices.back() - indices.front()) + 1e-9)};
}

/// Follows the beat as a listener does, so that one early or late row does not put the next one out.
std::vector<double> count_beats(std::span<const double> times, double step) {
  std::vector<double> indices{0};
  double beat = times.front();
  for (const double time : times.subspan(1)) {
    const double beats = std::round((time - beat) / step);
    indices.push_back(indices.back() + beats);
    beat += beats * step;
    beat += (time - beat) / 3;
  }
  return indices;
}

/// The mean of the steps that are about the median, and so neither gaps nor repeats, and their share of all steps.
std::pair<double, double> single_steps(std::span<const double> times) {
  const double median = usual_step(times);
  double sum = 0;
  double count = 0;
  for (std::size_t i = 1; i < times.size(); ++i)
    if (const double step = times[i] - times[i - 1]; step > 0.45 * median && step < 1.55 * median) {
      sum += step;
      ++count;
    }
  return {sum / count, count / static_cast<double>(times.size() - 1)};
}

/// The rows between the first and the last tick of a coarse clock fill those ticks, apart from the gaps.
std::optional<Fraction> coarse_interval(std::span<const double> times, double tick) {
  double rows = 0;
  double seconds = 0;
  double spans = 1;
  const auto second = std::ranges::find_if(times, [&](double time) { return time != times.front(); });
  const bool has_two_ticks = *second == times.back();
  for (auto first = has_two_ticks ? times.begin() : second; first != times.end();) {
    const auto next = std::find_if(first, times.end(), [&](double time) { return time != *first; });
    const bool is_whole = next != times.end() && *next > *first && *next - *first < 1.5 * tick;
    rows += is_whole ? static_cast<double>(next - first) : 0;
    seconds += is_whole ? *next - *first : 0;
    spans += is_whole || next == times.end() ? 0 : 1;
    first = next;
  }
  return rows != 0 ? roundest(seconds / rows, seconds / rows * std::min(spans / rows, 0.03)) : std::nullopt;
}

} // namespace

std::optional<Fraction> steady_interval(const std::vector<double>& all_times, bool may_be_coarse) {
  const double median = usual_step(all_times);
  if (median == 0) return std::nullopt;
  if (may_be_coarse && all_times.size() >= 8 && rows_per_stamp(all_times) > 1.3)
    return coarse_interval(all_times, median);
  std::vector<double> times = all_times;
  times.erase(std::unique(times.begin(), times.end()), times.end());

  // Either no row is missing, however wild the steps look, or the steps show where some are.
  std::vector<double> positions(times.size());
  std::iota(positions.begin(), positions.end(), 0.0);
  const auto [step, share] = single_steps(times);
  const Line unbroken = fit_line(times, positions);
  const Line broken = fit_line(times, count_beats(times, step));
  const Line line = unbroken.jitter < broken.jitter ? unbroken : broken;
  const bool is_exact = line.jitter < 0.01;
  if (!is_exact && (times.size() < 5 || line.jitter > 0.42 || (share < 0.6 && broken.jitter < unbroken.jitter)))
    return std::nullopt;
  return roundest(line.step, line.tolerance);
}

std::optional<Fraction> common_interval(const std::vector<double>& times, const std::optional<Time>& start) {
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

Fraction interval_in_title(const std::vector<std::string>& cells) {
  std::string text;
  for (const std::string& cell : cells) text += lower_case(cell) + ' ';
  std::erase_if(text, [](char c) { return c == ' ' || c == '_' || c == '(' || c == ')' || c == '[' || c == ']'; });
  for (const std::string_view key : {"samplerate", "samplingrate", "samplingfrequency", "samplefrequency"}) {
    const std::size_t at = text.find(key);
    if (at == std::string::npos) continue;
    const std::size_t first = std::min(text.find_first_of("0123456789", at), text.size());
    const std::size_t last = std::min(text.find_first_not_of("0123456789.", first), text.size());
    std::string unit = text.substr(at + key.size(), first - at - key.size()) + text.substr(last, 3);
    std::erase_if(unit, [](char c) { return c == ':' || c == '='; });
    const auto number = parse_number_time(text.substr(first, last - first), {.point = true});
    const double rate = number ? (*number - Instant{}) * (unit.starts_with("khz") ? 1000 : 1) : 0;
    if (rate < 1e-3 || rate > 1e6 || !(unit.starts_with("hz") || unit.starts_with("khz"))) continue;
    return {1000, std::llround(1000 * rate)};
  }
  return 0;
}

} // namespace rql::csv
