// The first rows of a file: the separator that fits them best (sample.cpp), and where their table starts (heading.cpp).
#pragma once

#include <map>
#include <span>

#include "settings.hpp"
#include "splitter.hpp"

namespace rql::csv {

struct Row {
  explicit Row(const SplitRow& split, std::int64_t first_line = 0);

  std::vector<std::string> cells;
  std::int64_t line = 0;
  std::int64_t last_line = 0;
  /// Whether it started with a #, which is left out. Such a row is never data, but may be the header.
  bool is_comment = false;
  bool starts_with_quote = false;

  /// Empty if the row is too short.
  std::string_view cell(std::size_t index) const { return index < cells.size() ? cells[index] : std::string_view(); }
  /// The number of cells, without the empty ones at the end.
  std::size_t width() const;
  std::size_t count(bool (*predicate)(std::string_view)) const;
};

using Rows = std::span<const Row>;

/// Whether a cell is a number or a time, however damaged. A heading such as "100 Hz" is neither.
bool is_value(std::string_view cell);

/// Which of the first columns hold values in more than a third of the cells that are not NULL.
std::vector<bool> columns_of_values(Rows rows, std::size_t columns);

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

/// Splits by the stated separator, or else by the one that makes the best table. Throws SourceError.
Sample best_sample(std::string_view text, std::int64_t skipped_lines, const Settings& settings);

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

} // namespace rql::csv
