// What stands above a file's data: titles, and perhaps a header.
#pragma once

#include "sample.hpp"

namespace rql::csv {

struct Heading {
  /// One of the sample's rows; null if there is no header.
  const Row* header = nullptr;
  /// Whether the header spells any declared name.
  bool is_named = false;
  std::int64_t lines = 0;
};

/// When in doubt a row counts as data, where it causes an error, rather than as heading, where it would vanish.
Heading find_heading(const Sample& sample, const DeclaredNames& names, std::span<const SourceSlot> slots);

} // namespace rql::csv
