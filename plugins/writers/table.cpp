// A table for people to read: numbers flush right and text flush left, in columns as wide as the first records need.
#include <rql/printable.hpp>

#include "../common/table_text.hpp"

namespace {

using namespace rql;

constexpr std::string_view null_text = "NULL";
/// What the column of indices makes room for if it is not known how long the stream is.
constexpr std::int64_t likely_length = 100'000;

class Table {
public:
  Table(const ExportFile& file, ExportOutput& out) : file_(file), is_exact_(*out.option<bool>("exact")) {
    std::vector<std::string> names = table_headings(file);
    for (std::string& name : names) widths_.push_back(display_width(name = printable(name)));
    first_slot_ = names.size() - file.slots().size();
    fit_leading_columns(out);
    if (const std::optional<RecordBatch> sample = out.sample(file)) fit_slots(*sample);

    for (std::size_t column = 0; column < names.size(); ++column)
      longest_line_ += widths_[column] + room_for(column < first_slot_ ? 0 : shape_of(column).length);
    std::string header;
    for (std::size_t column = 0; column < names.size(); ++column) {
      const std::string padding(widths_[column] - display_width(names[column]), ' ');
      const bool is_text = column >= first_slot_ && shape_of(column).type == Type::string;
      header += (column > 0 ? "  " : "") + (is_text ? names[column] + padding : padding + names[column]);
    }
    out.append(header.erase(header.find_last_not_of(' ') + 1) + "\n");
  }

  void write(const RecordBatch& records, ExportOutput& out) const {
    append_lines(records, longest_line_, out, [&](char* at, std::size_t row) {
      const std::int64_t index = records.index(row);
      at = flush_right(at, put_unsigned(at, index), widths_[0]);
      if (first_slot_ > 1) at = flush_right(put_text(at, "  "), put_real(at + 2, file_.time_of(index)), widths_[1]);
      if (first_slot_ > 2) at = flush_right(put_text(at, "  "), put_text(at + 2, out.clock_text(index)), widths_[2]);
      for (std::size_t column = first_slot_; column < widths_.size(); ++column) {
        char* const cell = put_text(at, "  ");
        at = put_cell(cell, records, row, column - first_slot_);
        if (shape_of(column).type != Type::string)
          at = flush_right(cell, at, widths_[column]);
        else if (column + 1 < widths_.size())
          at = std::fill_n(at, widths_[column] - std::min(widths_[column], display_width({cell, at})), ' ');
      }
      return put_text(at, "\n");
    });
  }

private:
  /// A byte that is spelt out takes up to four.
  static std::size_t room_for(std::size_t text_bytes) { return 4 * text_bytes + longest_number + 2; }

  static char* flush_right(char* begin, char* end, std::size_t width) {
    const std::size_t padding = width - std::min<std::size_t>(width, end - begin);
    std::memmove(begin + padding, begin, end - begin);
    std::fill_n(begin, padding, ' ');
    return end + padding;
  }

  Shape shape_of(std::size_t column) const { return file_.slots()[column - first_slot_].shape; }
  void widen(std::size_t column, std::size_t width) { widths_[column] = std::max(widths_[column], width); }

  [[gnu::always_inline]] char* put_cell(char* at, const RecordBatch& records, std::size_t row, std::size_t slot) const {
    const Type type = file_.slots()[slot].shape.type;
    if (records.is_null(row, slot)) return put_text(at, null_text);
    if (type != Type::string) return put_number(at, records, row, slot, type, is_exact_);
    const std::string_view text = records.text(row, slot);
    return put_text(at, text == null_text ? "\"NULL\"" : printable(text));
  }

  void fit_leading_columns(ExportOutput& out) {
    const std::int64_t first = file_.first_index();
    const std::int64_t last = std::max<std::int64_t>(file_.end_index().value_or(first + likely_length) - 1, 0);
    widen(0, std::to_string(last).size());
    // Times differ in their number of decimals, so some are tried at either end.
    for (std::int64_t step = 0; first_slot_ > 1 && step < 16; ++step)
      for (const std::int64_t index : {first + step, std::max<std::int64_t>(last - step, 0)}) {
        char cell[longest_number];
        widen(1, put_real(cell, file_.time_of(index)) - cell);
      }
    if (first_slot_ > 2 && out.sample(file_)) widen(2, out.clock_text(first).size());
  }

  void fit_slots(const RecordBatch& sample) {
    for (std::size_t column = first_slot_; column < widths_.size(); ++column) {
      std::string cell(room_for(shape_of(column).length), '\0');
      if (sample.has_nulls()) widen(column, null_text.size());
      for (std::size_t row = 0; row < sample.size(); ++row)
        widen(column, display_width({cell.data(), put_cell(cell.data(), sample, row, column - first_slot_)}));
    }
  }

  const ExportFile& file_;
  bool is_exact_;
  /// By column: the index, perhaps the time and the clock, and then the slots.
  std::vector<std::size_t> widths_;
  std::size_t first_slot_ = 0;
  std::size_t longest_line_ = 0;
};

} // namespace

RQL_WRITER(Table, .name = "table", .summary = "Prints a table with aligned columns.", .options = {exact_option()},
           .is_parallel = true)
