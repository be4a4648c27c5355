#include "core/run/ticks.hpp"

#include <algorithm>

#include "core/base/limits.hpp"

namespace rql::run {

std::int64_t ticks_until(const Fraction& time, const Fraction& interval) {
  return static_cast<std::int64_t>(std::min<Fraction::Term>((time / interval).floor(), limits::records));
}

Ticks::Ticks(std::vector<Fraction> intervals) : intervals_(std::move(intervals)) {
  if (intervals_.empty()) intervals_.emplace_back(1);
  std::sort(intervals_.begin(), intervals_.end());
  intervals_.erase(std::unique(intervals_.begin(), intervals_.end()), intervals_.end());
}

void Ticks::add(const Fraction& interval) {
  const auto place = std::lower_bound(intervals_.begin(), intervals_.end(), interval);
  if (place == intervals_.end() || *place != interval) intervals_.insert(place, interval);
}

Fraction Ticks::last_until(const Fraction& time) const {
  Fraction last;
  for (const Fraction& interval : intervals_) last = std::max(last, (time / interval).floor() * interval);
  return last;
}

Fraction Ticks::last_before(const Fraction& time) const {
  Fraction last;
  for (const Fraction& interval : intervals_) last = std::max(last, ((time / interval).ceil() - 1) * interval);
  return last;
}

TickLimit::TickLimit(const Ticks& ticks, std::int64_t count) : left_(count) {
  for (const Fraction& interval : ticks.intervals()) {
    const bool adds_ticks = next_.empty() || (interval / ticks.shortest()).denominator() != 1;
    const auto step = static_cast<std::int64_t>(interval.numerator());
    if (adds_ticks) next_.push_back({step, step, static_cast<std::int64_t>(interval.denominator())});
  }
  std::make_heap(next_.begin(), next_.end(), later);
  if (next_.size() == 1) {
    last_ = {next_[0].numerator * count, 0, next_[0].denominator};
    left_ = 0;
  }
}

std::optional<Fraction> TickLimit::reached_by(const Fraction& time) {
  const Multiple limit{time.numerator(), 0, static_cast<std::int64_t>(time.denominator())};
  while (left_ > 0 && !later(next_.front(), limit)) {
    std::pop_heap(next_.begin(), next_.end(), later);
    Multiple& earliest = next_.back();
    if (later(earliest, last_)) --left_;
    last_ = earliest;
    earliest.numerator += earliest.step;
    std::push_heap(next_.begin(), next_.end(), later);
  }
  if (left_ > 0 || later(last_, limit)) return std::nullopt;
  return Fraction(last_.numerator, last_.denominator);
}

} // namespace rql::run
