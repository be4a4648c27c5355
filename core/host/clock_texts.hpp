// The clock times of many records in ISO 8601. Exact arithmetic and a calendar would cost more than all the rest of a
// line of a table, so they are used once for each day, and within it only the time of day is written anew.
#pragma once

#include "core/base/clock.hpp"

namespace rql::host {

class ClockTexts {
public:
  explicit ClockTexts(const Clock& clock) : clock_(clock), decimals_(decimals_of(clock)) {}

  /// As time_text() gives it. It lasts until the next call.
  std::string_view at(std::int64_t index);

private:
  void start_at(std::int64_t index);

  const Clock& clock_;
  int decimals_;
  std::string text_;
  /// The indices that share the text's day and stretch.
  std::int64_t first_ = 0;
  std::int64_t end_ = 0;
  /// The time of day of the first, in units of the last decimal, and the step to each next one, over one denominator.
  Fraction::Term start_ = 0;
  Fraction::Term step_ = 0;
  Fraction::Term denominator_ = 1;
};

} // namespace rql::host
