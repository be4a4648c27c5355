// A horizontal axis that shows dates and times of day. It counts records, so the pauses of a recording take no room.
#pragma once

#include <rql/export_file.hpp>

#include "axis.hpp"

namespace rql::svg {

/// Records that were taken without a pause, up to the next stretch.
struct Stretch {
  /// Of the first, in intervals from the first record of the picture.
  std::int64_t position = 0;
  /// What the clock on the wall showed then, in seconds from 1970.
  Coordinate wall = 0;
};

struct WallClock {
  /// None if the records have no dates.
  std::vector<Stretch> stretches = {};
  /// The first record's time, in ISO 8601.
  std::string start = {};

  /// Finds the pauses among the next records. `first` is the index at which the picture begins.
  void add(const RecordBatch& records, std::int64_t first, Coordinate interval, ExportOutput& out);

  /// Round times, along an axis of positions.
  std::vector<Tick> ticks(const Axis& positions, Coordinate interval) const;
  std::string title() const;
};

} // namespace rql::svg
