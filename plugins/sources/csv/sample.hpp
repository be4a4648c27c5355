// The first rows of a file, split by the separator that fits them best.
#pragma once

#include <map>
#include <span>

#include "settings.hpp"
#include "splitter.hpp"

namespace rql::csv {

struct Row {
  std::vector<std::string> cells;
  std::int64_t line = 0;
  std::int64_t last_line = 0;
  /// Whether it started with a #, which is left out. Such a row is never data, but may be the header.
  bool is_comment = false;

  /// The number of cells, without the empty ones at the end.
  std::size_t width() const;
  std::size_t count(bool (*predicate)(std::string_view)) const;
};

/// The names of the declared slots, to look for in a row.
class DeclaredNames {
public:
  explicit DeclaredNames(std::span<const SourceSlot> slots);

  std::size_t size() const { return size_; }

  /// How many of the names a row's cells spell, as they stand or as `rql declare` would write them.
  std::size_t matches(const Row& row) const;

private:
  std::map<std::string, std::size_t> uses_;
  std::size_t size_;
};

struct Sample {
  Dialect dialect;
  /// Rows without any text are kept, and empty lines are not.
  std::vector<Row> rows;
  /// The number of cells that most rows have.
  std::size_t cells = 0;
};

Sample split_sample(std::string_view text, Dialect dialect);

/// Splits by the stated separator, or else by a comma, a semicolon or a tab.
Sample best_sample(std::string_view text, const DeclaredNames& names, const Settings& settings);

} // namespace rql::csv
