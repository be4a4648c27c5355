// The declaration that suits a file (survey.cpp), and its interval (interval.cpp).
#pragma once

#include <rql/source.hpp>

#include "layout.hpp"

namespace rql::csv {

/// Reads all the data. A column is INTEGER if that holds every cell, else DOUBLE, else a STRING as wide as the widest.
/// If nothing is declared, it also finds the interval and the options, and reads the file once more under all these.
/// So it stops, with the same message, wherever a run would.
SourceHeader survey(const SourceFile& file, const Layout& layout, const Settings& settings);

/// The roundest interval of a steady clock that explains these seconds after the earliest row, with some jitter and
/// gaps, if there is one. If `may_be_coarse`, rows that share a time follow each other.
std::optional<Fraction> steady_interval(const std::vector<double>& times, bool may_be_coarse);

/// The longest interval that divides every time, and the start too unless that has a date.
std::optional<Fraction> common_interval(const std::vector<double>& times, const std::optional<Time>& start);

/// The interval that a title such as "Sample rate: 200 Hz" states, or 0.
Fraction interval_in_title(const std::vector<std::string>& cells);

} // namespace rql::csv
