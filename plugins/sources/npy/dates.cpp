#include "dates.hpp"

#include <limits>

namespace rql::npy {
namespace {

/// Calls `take(row, step)` with each date less the one before, while that gives true. False if it stopped early.
bool for_each_step(const BinaryFile& file, const Element& dates, std::int64_t row_step, std::int64_t rows, auto take) {
  const std::int64_t rows_at_once = (128 << 10) / row_step + 1;
  std::int64_t before = 0;
  for (std::int64_t first = 0; first < rows; first += rows_at_once) {
    const std::string bytes = file.text(dates.offset + first * row_step, rows_at_once * row_step);
    for (std::int64_t row = first; row < std::min(rows, first + rows_at_once); ++row) {
      const auto date = static_cast<std::int64_t>(load(&bytes[(row - first) * row_step], 8, dates.is_big_endian));
      std::int64_t step = 0;
      if (date == not_a_time || __builtin_sub_overflow(date, std::exchange(before, date), &step)) return false;
      if (row > 0 && !take(row, step)) return false;
    }
  }
  return true;
}

} // namespace

std::optional<Timing> timing_of(const BinaryFile& file, const Element& dates, std::int64_t row_step, std::int64_t rows,
                                const Fraction& declared) {
  constexpr std::int64_t most_records = std::int64_t{1} << 46;
  constexpr std::int64_t farthest_seconds = std::int64_t{1} << 37;
  if (rows == 0) return Timing{{{0, 0, 0}}};
  std::int64_t shortest = std::numeric_limits<std::int64_t>::max();
  const auto rises = [&](std::int64_t, std::int64_t step) { return (shortest = std::min(shortest, step)) > 0; };
  if (dates.unit == 0 || !for_each_step(file, dates, row_step, rows, rises)) return std::nullopt;

  const auto first = static_cast<std::int64_t>(load(file.text(dates.offset, 8).data(), 8, dates.is_big_endian));
  Timing timing{
      {{0, 0, 1}}, declared != 0 || rows == 1 ? declared : shortest * dates.unit, Time::local(first * dates.unit)};
  if (!timing.interval.is_small() || timing.start->seconds < -farthest_seconds ||
      timing.start->seconds > farthest_seconds)
    return std::nullopt;
  // A step is `scale.numerator()` records for each `scale.denominator()` units of the dates.
  const Fraction scale = rows > 1 ? dates.unit / timing.interval : 1;
  if (scale.denominator() > shortest || scale.numerator() > most_records) return std::nullopt;
  const auto units = static_cast<std::int64_t>(scale.denominator());
  const auto records = static_cast<std::int64_t>(scale.numerator());
  const auto place = [&](std::int64_t row, std::int64_t step) {
    const std::int64_t end = timing.stretches.back().end;
    if (step % units != 0 || step / units > (most_records - end) / records) return false;
    if (const std::int64_t start = end - 1 + step / units * records; start != end)
      timing.stretches.push_back({row, start, start});
    ++timing.stretches.back().end;
    return true;
  };
  return for_each_step(file, dates, row_step, rows, place) ? std::optional(std::move(timing)) : std::nullopt;
}

} // namespace rql::npy
