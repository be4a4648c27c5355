// Stream time. A tick is an instant that is a positive multiple of some stream's interval.
#pragma once

#include <optional>
#include <vector>

#include <rql/fraction.hpp>

namespace rql::run {

/// How many multiples of an interval lie in (0, time], up to the limit on records.
std::int64_t ticks_until(const Fraction& time, const Fraction& interval);

class Ticks {
public:
  explicit Ticks(std::vector<Fraction> intervals);

  void add(const Fraction& interval);

  const Fraction& shortest() const { return intervals_.front(); }
  const Fraction& longest() const { return intervals_.back(); }
  /// Ascending, without repeats.
  const std::vector<Fraction>& intervals() const { return intervals_; }

  /// These two give 0 if there is no such tick.
  Fraction last_until(const Fraction& time) const;
  Fraction last_before(const Fraction& time) const;

private:
  std::vector<Fraction> intervals_;
};

/// Finds the time of the N-th tick. Their pattern may take astronomically long to repeat, so it counts them one by one,
/// and no further than the run has come.
class TickLimit {
public:
  TickLimit(const Ticks& ticks, std::int64_t count);

  /// The time of the last tick allowed, if that is no later than `time`.
  std::optional<Fraction> reached_by(const Fraction& time);

private:
  /// A multiple of an interval, not reduced.
  struct Multiple {
    Fraction::Term numerator;
    std::int64_t step;
    std::int64_t denominator;
  };

  static bool later(const Multiple& a, const Multiple& b) {
    return a.numerator * b.denominator > b.numerator * a.denominator;
  }

  std::int64_t left_;
  Multiple last_{0, 0, 1};
  /// The next multiple of each interval, as a heap with the earliest on top.
  std::vector<Multiple> next_;
};

} // namespace rql::run
