// What stands above a file's data: titles, and perhaps a header and a row of units.
#pragma once

#include "sample.hpp"

namespace rql::csv {

struct Heading {
  /// One of the sample's rows; null if there is no header.
  const Row* header = nullptr;
  /// Whether the header spells any declared name.
  bool is_named = false;
  /// The last of the rows of units; null if there is none.
  const Row* units = nullptr;
  std::int64_t lines = 0;
};

/// When in doubt a row counts as data, where it causes an error, rather than as heading, where it would vanish.
Heading find_heading(const Sample& sample, const DeclaredNames& names, std::span<const SourceSlot> slots,
                     const Settings& settings);

/// Whether the cells from `first` on are 0, 1, 2 and so on, as pandas calls columns that have no names.
bool counts_from_zero(const Row& row, std::size_t first);

} // namespace rql::csv
