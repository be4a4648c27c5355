#include "survey.hpp"

#include <algorithm>
#include <cmath>

#include "interval.hpp"
#include "row_kinds.hpp"
#include "time_column.hpp"

namespace rql::csv {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;
constexpr std::size_t most_times = 1'000'000;

struct ColumnTally {
  Type number_type = Type::integer;
  std::int64_t longest = 1;
  std::int64_t numbers = 0;
  std::int64_t words = 0;

  void count(const Cell& cell, DecimalMarks marks) {
    const std::string_view text = cell.trimmed();
    if (cell.is_quoted || !is_null_text(text))
      longest = std::max(longest, cell.is_quoted ? std::ssize(cell.as_written()) : std::ssize(text));
    if (is_null(text)) return;
    double value = 0;
    const bool fits = parser_of(number_type)(text, marks, &value) == Verdict::good;
    if (!fits && parser_of(Type::float64)(text, marks, &value) == Verdict::not_a_number) return void(++words);
    ++numbers;
    // Whoever wrote 1.0 means a real number.
    if (!fits || text.find_first_of(".,eE") != std::string_view::npos) number_type = Type::float64;
  }

  /// A rare word among numbers is a bad value, which a run should point out rather than read the whole column as text.
  Shape shape() const { return 100 * words > numbers ? Shape{Type::string, longest} : Shape{number_type}; }
};

class Surveyor {
public:
  explicit Surveyor(const Table& table) : table_(table), layout_(table.layout), columns_(layout_.columns.size()) {}

  void count(const SplitRow& row) {
    if (kind_of_row(row, layout_) != RowKind::data) return;
    for (std::size_t i = 0; i < columns_.size(); ++i)
      if (!table_.settings.is_missing(row.cells[i].trimmed(), layout_.columns[i].marks))
        columns_[i].count(row.cells[i], layout_.columns[i].marks);
    if (!layout_.time || times_.size() == most_times) return;
    const std::optional<Instant> time = parse_time(row.cells[layout_.time->index].trimmed(), layout_);
    if (!time) return void(lacks_times_ = true);
    last_time_ = times_.empty() ? first_time_ = *time : layout_.time->following(last_time_, *time);
    times_.push_back(last_time_ - first_time_);
  }

  SourceHeader header() {
    SourceHeader header;
    for (const ColumnTally& column : columns_)
      header.slots.push_back({layout_.columns[header.slots.size()].label, column.shape()});
    if (const std::size_t declared = table_.file.slots().size(); declared != 0) {
      if (layout_.time && columns_.size() == declared + 1)
        throw SourceError(format("the declaration has {} slot{}, but the file has a column of times besides\n"
                                 "to place each row by it: WITH ({})\n'rql declare' prints a whole statement",
                                 declared, declared == 1 ? "" : "s",
                                 time_options(layout_, *layout_.time, time_unit())));
      return header;
    }
    for (const Remark& remark : layout_.remarks) table_.file.note(remark.message, remark.position);
    if (layout_.needs_separator) header.with = format("separator = '{}'", layout_.dialect.separator);
    if (times_.size() > 1) add_interval(header);
    return header;
  }

private:
  /// A time since 1970 shows its unit by its size.
  double time_unit() const {
    if (layout_.time->unit) return *layout_.time->unit;
    for (const TimeUnit& unit : time_units)
      if (const double seconds = static_cast<double>(first_time_.whole) * unit.seconds;
          unit.seconds <= 1 && seconds > 5e8 && seconds < 5e9)
        return unit.seconds;
    return 1;
  }

  void add_interval(SourceHeader& header) {
    const double unit = time_unit();
    for (double& time : times_) time *= unit;
    const std::optional<Fraction> interval = lacks_times_ ? std::nullopt : likely_interval(times_);
    const std::string options = time_options(layout_, *layout_.time, unit);
    if (!interval)
      return table_.file.note(format("the times in column {} are too irregular to give an interval\n"
                                     "to place each row by its time all the same: WITH ({})",
                                     layout_.time->index + 1, options));
    header.interval = *interval;
    header.with += (header.with.empty() ? "" : ", ") + options;
    if (!layout_.time->unit && unit == 1)
      table_.file.note(format("the times in column {} were taken for seconds\n"
                              "if they are milliseconds, ask again with --with time={} --with time_unit=ms",
                              layout_.time->index + 1, layout_.time->index + 1));
  }

  const Table& table_;
  const Layout& layout_;
  std::vector<ColumnTally> columns_;
  Instant first_time_, last_time_;
  std::vector<double> times_;
  bool lacks_times_ = false;
};

} // namespace

SourceHeader survey(TextInput& input, const Table& table) {
  Surveyor surveyor(table);
  SplitRow row;
  while (!input.is_exhausted())
    for (std::string_view text = input.next_rows(piece_bytes, table.layout.dialect); !text.empty(); surveyor.count(row))
      text.remove_prefix(split_row(text, table.layout.dialect, row));
  return surveyor.header();
}

} // namespace rql::csv
