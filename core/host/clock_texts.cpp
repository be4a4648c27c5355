#include "core/host/clock_texts.hpp"

#include <rql/digits.hpp>

namespace rql::host {

void ClockTexts::start_at(std::int64_t index) {
  const Time time = clock_.at(index);
  text_ = time_text(time, decimals_);

  const Fraction per_second = static_cast<std::int64_t>(detail::powers_of_ten[decimals_]);
  const Fraction per_day = per_second * 86'400;
  const Fraction step = clock_.interval * per_second;
  // The half makes the division round to the nearest.
  Fraction start = (time.seconds + time.utc_offset) * per_second + Fraction(1, 2);
  start = start - per_day * (start / per_day).floor();
  first_ = index;
  end_ = index + static_cast<std::int64_t>(((per_day - start) / step).ceil());
  const auto next = std::ranges::upper_bound(clock_.stretches, index, {}, &ClockStretch::index);
  if (next != clock_.stretches.end()) end_ = std::min(end_, next->index);

  denominator_ = (Fraction(start.denominator()) * (step * start.denominator()).denominator()).numerator();
  start_ = (start * denominator_).numerator();
  step_ = (step * denominator_).numerator();
}

std::string_view ClockTexts::at(std::int64_t index) {
  if (index < first_ || index >= end_) start_at(index);
  auto rest = static_cast<std::uint64_t>((start_ + (index - first_) * step_) / denominator_);
  const auto put = [&](std::size_t place, unsigned base) {
    text_[place] = static_cast<char>('0' + rest % base);
    rest /= base;
  };
  // The places are those of "2024-03-01T09:00:00.250", from the right.
  for (int decimal = decimals_; decimal > 0; --decimal) put(19 + decimal, 10);
  for (const std::size_t place : {18, 15}) {
    put(place, 10);
    put(place - 1, 6);
  }
  put(12, 10);
  put(11, 10);
  return text_;
}

} // namespace rql::host
