// The text of a file that a user wrote, and positions in it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/diagnostic.hpp"

namespace rql {

/// A span of a SourceText, in bytes.
struct Location {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;

  friend bool operator==(Location, Location) = default;
};

struct Import;

/// A query's locations go on beyond its text. Each file that it imports has a range of offsets, and after those, each
/// node that was copied from the body of a definition has one offset, which stands for a place in the body and a call.
struct SourceText {
  struct Copy {
    Location written;
    /// It may be a copy itself, but then an earlier one.
    Location call;
  };

  std::string name;
  std::string text;
  std::vector<std::shared_ptr<const Import>> imports = {};
  std::vector<Copy> copies = {};

  /// Reads a whole file, and refuses one of more than `most_bytes`.
  static SourceText read(const std::string& path, std::int64_t most_bytes);

  /// The offset of the first byte of an imported file.
  static std::uint32_t start_of_import(std::size_t position);
  Location add_copy(Location original, Location call);
  /// Whether a location is a span of the text or of an import, or a copy.
  bool holds(Location location) const;
  /// The location itself; or for a copy, the place in the body, or the call that led there from outside any body.
  Location written(Location location) const;
  Location outermost(Location location) const;
  /// The file in which a location was written, and the location within that.
  std::pair<const SourceText*, Location> in_file(Location location) const;
  std::string_view text_at(Location location) const;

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

struct Import {
  /// The name of a library, or a whole path.
  std::string key;
  SourceText file;
};

} // namespace rql
