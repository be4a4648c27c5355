// The interval that a column of times suggests, for writing a declaration.
#pragma once

#include <optional>
#include <vector>

#include <rql/fraction.hpp>

namespace rql::csv {

/// The roundest interval that puts the rows at the indices that their steps suggest. `times` are seconds after the
/// first row's. It is empty if they run backwards, repeat often, or are mostly gaps.
std::optional<Fraction> likely_interval(const std::vector<double>& times);

} // namespace rql::csv
