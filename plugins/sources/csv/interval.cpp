#include "interval.hpp"

#include <algorithm>
#include <cmath>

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

/// People choose a round interval, such as 0.004 s, or a round rate, such as 360 Hz.
std::optional<Fraction> roundest(double step, double tolerance) {
  std::optional<Fraction> best;
  for (int digits = 1; digits <= 9 && step > 1e-9 && step < 1e9; ++digits) {
    const auto error = [&](const Fraction& interval) { return std::abs(interval.to_double() - step); };
    const Fraction interval = with_digits(step, digits);
    const Fraction of_rate = Fraction(1) / with_digits(1 / step, digits);
    for (const Fraction& each : {interval, of_rate})
      if (each.is_small() && (!best || error(each) < error(*best))) best = each;
    if (best && error(*best) <= tolerance) break;
  }
  return best;
}

/// The mean of the steps that are about the median, and so neither gaps nor repeats.
double usual_step(std::vector<double> steps) {
  std::erase(steps, 0.0);
  std::ranges::sort(steps);
  const double median = steps[(steps.size() - 1) / 2];
  double sum = 0;
  double count = 0;
  for (const double step : steps)
    if (step > 0.45 * median && step < 1.55 * median) {
      sum += step;
      ++count;
    }
  return sum / count;
}

} // namespace

std::optional<Fraction> likely_interval(const std::vector<double>& times) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < times.size(); ++i) steps.push_back(times[i] - times[i - 1]);
  if (steps.empty() || std::ranges::min(steps) < 0 || times.back() <= 0) return std::nullopt;
  const double usual = usual_step(steps);

  std::vector<double> indices{0};
  std::size_t repeats = 0;
  for (const double step : steps) {
    indices.push_back(indices.back() + std::round(step / usual));
    repeats += step < usual / 2 ? 1 : 0;
  }
  if (repeats > 1 + steps.size() / 20 || indices.back() > 1e3 * static_cast<double>(times.size())) return std::nullopt;

  // The first and the last time may each be off by as much as any other is.
  const double step = times.back() / indices.back();
  double jitter = 0;
  for (std::size_t i = 0; i < times.size(); ++i) jitter = std::max(jitter, std::abs(times[i] - indices[i] * step));
  return roundest(step, std::min(2 * jitter, step / 3) / indices.back() + 1e-9 * step);
}

} // namespace rql::csv
