// The text of a file that a user wrote, and positions in it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/base/diagnostic.hpp"

namespace rql {

/// A stretch of a SourceText, in bytes.
struct Location {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;

  friend bool operator==(Location, Location) = default;
};

struct Origins;

struct SourceText {
  std::string name;
  std::string text;
  /// Set if the text was made by expanding definitions. Places are then those at which its parts were written.
  std::shared_ptr<const Origins> origins = {};

  /// Reads a whole file, and refuses one of more than `most_bytes`.
  static SourceText read(const std::string& path, std::int64_t most_bytes);

  /// Line, column and excerpt, which stays short however long the line is. Takes time in proportion to the offset.
  Place place(Location location) const;

  /// How far lines and columns have been counted, so that many places, in ascending order, take one pass over the text.
  struct Cursor {
    std::size_t offset = 0;
    std::size_t line_start = 0;
    std::int64_t line = 1;
    std::int64_t column = 1;
  };
  Place place(Location location, Cursor& cursor) const;
};

} // namespace rql
