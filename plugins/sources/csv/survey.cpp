#include "survey.hpp"

#include "splitter.hpp"

namespace rql::csv {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;

struct Surveyor {
  const Layout& layout;
  std::vector<Shape> shapes{layout.columns.size(), {Type::integer, 1}};
  std::size_t cells = 0;

  void cell(std::string_view text) {
    const std::size_t index = cells++;
    if (index >= shapes.size() || is_null(text)) return;
    Shape& shape = shapes[index];
    shape.length = std::max(shape.length, static_cast<std::int64_t>(text.size()));
    if (shape.type == Type::string) return;
    double value = 0;
    // Whoever wrote 1.0 means a real number.
    if (text.find_first_of(".,eE") != std::string_view::npos) shape.type = Type::float64;
    if (parser_of(shape.type)(text, layout.columns[index].marks, &value) != Verdict::good)
      shape.type = is_number(text) ? Type::float64 : Type::string;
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
  for (const Shape shape : surveyor.shapes)
    slots.push_back({layout.columns[slots.size()].label, shape.type == Type::string ? shape : Shape{shape.type}});
  return slots;
}

} // namespace rql::csv
