// Where each part of a text was written, if it was made by expanding definitions and imports.
#pragma once

#include <vector>

#include "core/base/source_text.hpp"

namespace rql {

struct Origins {
  /// A stretch of one of the files. A body is written once but expanded for each call, so it also says for which.
  struct Spot {
    std::uint32_t file = 0;
    Location location = {};
    /// A position in `calls`, from 1; 0 outside any body.
    std::uint32_t call = 0;
  };

  /// The expanded text, from `start` up to the next run, stands for this spot.
  struct Run {
    std::uint32_t start;
    Spot spot;
  };

  /// The query as it was written, and then what it imports.
  std::vector<SourceText> files;
  /// By file: the name of the library or the whole path by which it was imported.
  std::vector<std::string> imported_as;
  std::vector<Spot> calls;
  std::vector<Run> runs;
  /// That of the expanded text. Anything beyond it has been added since.
  std::size_t size = 0;

  Spot spot_of(Location expanded) const;
  /// The spot itself, or if it lies in a body, the call in the query that led there.
  Spot outermost(Spot spot) const {
    while (spot.call != 0) spot = calls[spot.call - 1];
    return spot;
  }
  /// That of the outermost call, with those in the bodies `within` it.
  Place place(Spot spot) const;
};

} // namespace rql
