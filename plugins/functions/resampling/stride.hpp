#pragma once

#include <rql/settings.hpp>

/// The interval that the first setting asks for, as a multiple of the operand's.
inline rql::Fraction stride_to_interval(rql::Settings settings) {
  const rql::Fraction interval = settings.fraction(0);
  if (interval <= 0)
    settings.refuse(0, "the interval must be above 0\nit is in seconds, so a rate of 16 kHz is 1/16000");
  if (!interval.is_small())
    settings.refuse(0, rql::format("the terms of the interval {} do not fit 32 bits", interval));
  return interval / settings.interval();
}

/// Follows the times of consecutive records through an excerpt without dividing.
class Stepper {
public:
  /// The first lies `rest` q-ths after record 0, for a stride of p/q.
  Stepper(const rql::Fraction& stride, std::int64_t rest)
      : rest_(rest), q_(static_cast<std::int64_t>(stride.denominator())),
        whole_step_(static_cast<std::int64_t>(stride.numerator()) / q_),
        part_step_(static_cast<std::int64_t>(stride.numerator()) % q_) {}

  std::size_t record() const { return static_cast<std::size_t>(record_); }
  std::int64_t rest() const { return rest_; }

  void advance() {
    rest_ += part_step_;
    const std::int64_t carry = rest_ >= q_ ? 1 : 0;
    record_ += whole_step_ + carry;
    rest_ -= -carry & q_;
  }

private:
  std::int64_t record_ = 0, rest_, q_, whole_step_, part_step_;
};
