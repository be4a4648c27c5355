// A field of dates in a structured array, which says when each row was taken.
#pragma once

#include <rql/clock.hpp>

#include "header.hpp"

namespace rql::npy {

/// Where the rows lie in time. Without dates, one follows another.
struct Timing {
  /// Rows without a gap between them, and the indices of their records.
  struct Stretch {
    std::int64_t first_row;
    std::int64_t start;
    std::int64_t end;
  };

  std::vector<Stretch> stretches;
  /// 0 if it is not known.
  Fraction interval = 0;
  std::optional<Time> start = {};
};

/// From a column whose values are `row_step` bytes apart. The interval is the declared one, or else the shortest step.
/// Empty unless the dates rise by whole multiples of it.
std::optional<Timing> timing_of(const BinaryFile& file, const Element& dates, std::int64_t row_step, std::int64_t rows,
                                const Fraction& declared);

} // namespace rql::npy
