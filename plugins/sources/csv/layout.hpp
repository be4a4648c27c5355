// Where a file's table starts, and which of its columns feeds each declared slot.
#pragma once

#include <span>

#include <rql/source_file.hpp>

#include "cells.hpp"

namespace rql::csv {

struct Column {
  /// Empty if there is no header.
  std::string label;
  /// The slot that it feeds, if any.
  std::optional<std::size_t> slot;
  DecimalMarks marks;
};

struct Layout {
  char separator = ',';
  std::int64_t lines_before_data = 0;
  std::vector<Column> columns;
  /// If not, nothing is declared, or the columns would match by position but their number is wrong.
  bool feeds_slots = false;
};

/// Judges by the first lines of a file. Throws SourceError.
Layout find_layout(std::string_view text, std::span<const SourceSlot> slots);

} // namespace rql::csv
