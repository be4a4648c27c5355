#include "survey.hpp"

#include "splitter.hpp"

namespace rql::csv {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;

struct ColumnTally {
  Type number_type = Type::integer;
  std::int64_t longest = 1;
  std::int64_t numbers = 0;
  std::int64_t words = 0;

  /// A rare word among numbers is a bad value, which a run should point out rather than read the whole column as text.
  Shape shape() const { return 100 * words > numbers ? Shape{Type::string, longest} : Shape{number_type}; }
};

struct Surveyor {
  const Layout& layout;
  std::vector<ColumnTally> columns{layout.columns.size()};
  std::size_t cells = 0;

  void cell(std::string_view text) {
    const std::size_t index = cells++;
    if (index >= columns.size() || is_null(text)) return;
    ColumnTally& column = columns[index];
    column.longest = std::max(column.longest, static_cast<std::int64_t>(text.size()));
    double value = 0;
    const bool fits = parser_of(column.number_type)(text, layout.columns[index].marks, &value) == Verdict::good;
    if (!fits && !is_number(text)) return void(++column.words);
    ++column.numbers;
    // Whoever wrote 1.0 means a real number.
    if (!fits || text.find_first_of(".,eE") != std::string_view::npos) column.number_type = Type::float64;
  }

  void row(std::int64_t /*line*/, std::int64_t /*last_line*/) { cells = 0; }
};

} // namespace

std::vector<SourceSlot> survey(TextInput& input, const Layout& layout) {
  Surveyor surveyor{layout};
  for (std::int64_t lines = layout.lines_before_data; !input.is_exhausted();) {
    const std::string_view rows = input.next_rows(piece_bytes);
    try {
      lines += split_data(rows, layout.separator, surveyor);
    } catch (const SourceError& error) {
      throw SourceError(error.what(), {lines + error.position().line, error.position().column});
    }
  }
  std::vector<SourceSlot> slots;
  for (const ColumnTally& column : surveyor.columns)
    slots.push_back({layout.columns[slots.size()].label, column.shape()});
  return slots;
}

} // namespace rql::csv
