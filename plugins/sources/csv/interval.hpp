// The interval that a column of times suggests, for writing a declaration. Times are seconds after the earliest row's.
#pragma once

#include <optional>
#include <vector>

#include <rql/clock.hpp>

namespace rql::csv {

/// The roundest interval of a steady clock that explains the times, with some jitter and gaps, if there is one. If
/// `may_be_coarse`, rows that share a time follow each other.
std::optional<Fraction> steady_interval(const std::vector<double>& times, bool may_be_coarse);

/// The longest interval that divides every time, and the start too unless that has a date.
std::optional<Fraction> common_interval(const std::vector<double>& times, const std::optional<Time>& start);

} // namespace rql::csv
