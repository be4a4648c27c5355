// The one rule for finding the table. Its lower rows show which columns hold values: numbers or times. The data starts
// with the first row that has no word in those columns, and the header is the row of words above it.
#pragma once

#include "sample.hpp"

namespace rql::csv {

struct Heading {
  /// One of the sample's rows; null if there is no header.
  const Row* header = nullptr;
  /// Whether the header spells any declared name.
  bool is_named = false;
  /// The last of the rows of units or settings below the header; null if there is none.
  const Row* units = nullptr;
  /// The last line above the data.
  std::int64_t last_line = 0;
};

/// When in doubt a row counts as data, where it causes an error, rather than as heading, where it would vanish.
/// Throws SourceError if the first row would be good data, but may as well be a heading.
Heading find_heading(const Sample& sample, const Settings& settings);

/// The interval that a title such as "Sample rate: 200 Hz" states, or 0.
Fraction interval_in_title(const Row& row);

} // namespace rql::csv
