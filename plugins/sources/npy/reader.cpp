// NumPy's .npy files: a record for each row of the array, and a slot for each column or field.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include <rql/names.hpp>
#include <rql/source.hpp>

#include "dates.hpp"

namespace rql::npy {
namespace {

constexpr std::int64_t bytes_at_once = 128 << 10;

double from_half(std::uint64_t raw) {
  const int exponent = static_cast<int>(raw >> 10 & 31);
  const auto fraction = static_cast<double>(raw & 1023);
  const double size = exponent == 31  ? (fraction != 0 ? NAN : INFINITY)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return raw >> 15 != 0 ? -size : size;
}

std::string from_utf32(const Element& element, const char* bytes) {
  std::string text;
  for (std::int64_t i = 0; i < element.size; i += 4) {
    const std::uint64_t code = load(bytes + i, 4, element.is_big_endian) & 0x1FFFFF;
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>((more == 0 ? 0 : 0xFF80 >> more) | code >> (6 * more));
    for (int shift = 6 * (more - 1); shift >= 0; shift -= 6) text += static_cast<char>(0x80 | (code >> shift & 0x3F));
  }
  return text;
}

/// Calls `use` with the value, as a number or as text.
void decode(const Element& element, const char* bytes, auto use) {
  const auto up_to_zero = [](std::string_view text) { return text.substr(0, text.find('\0')); };
  if (element.kind == 'S') return use(up_to_zero({bytes, static_cast<std::size_t>(element.size)}));
  if (element.kind == 'U') return use(up_to_zero(from_utf32(element, bytes)));
  const std::uint64_t raw = load(bytes, element.size, element.is_big_endian);
  const std::int64_t unused = 64 - 8 * element.size;
  if (element.kind == 'i') return use(static_cast<std::int64_t>(raw << unused) >> unused);
  if (const auto count = static_cast<std::int64_t>(raw); element.kind == 'm')
    return use(count == not_a_time ? NAN : (count * element.unit).to_double());
  if (element.kind != 'f') return use(raw);
  if (element.size == 8) return use(std::bit_cast<double>(raw));
  use(element.size == 4 ? double{std::bit_cast<float>(static_cast<std::uint32_t>(raw))} : from_half(raw));
}

Shape natural_shape(const Element& element) {
  if (element.kind == 'S' || element.kind == 'U') return {Type::string, element.size};
  if (element.kind == 'f' || element.kind == 'm') return {element.size == 8 ? Type::float64 : Type::float32};
  if (element.kind != 'i' && element.size == 1) return {Type::byte};
  return {element.kind == 'u' && element.size == 4 ? Type::uint : Type::integer};
}

/// Whether a DOUBLE has all the digits of a whole number.
template <std::integral T>
bool fits_a_double(T value) {
  const std::uint64_t size =
      std::cmp_less(value, 0) ? -static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
  return size >> std::numeric_limits<double>::digits == 0 ||
         std::countl_zero(size) + std::countr_zero(size) >= 64 - std::numeric_limits<double>::digits;
}

class Reader {
public:
  explicit Reader(const SourceFile& file) : file_(file), bytes_(file.path()), header_(read_header(bytes_)) {
    lay_out_columns(file.option<bool>("transpose").value_or(false));
    take_out_dates();
    pick_fields_by_name();
  }

  SourceHeader header() {
    SourceHeader described{
        .slots = {}, .interval = timing_.interval, .records = timing_.stretches.back().end, .start = timing_.start};
    for (const Element& column : columns_) described.slots.push_back({column.name, natural_shape(column)});
    if (file_.slots().size() != columns_.size()) widen_large_integers(described);
    return described;
  }

  std::size_t read(RecordBuffer& records) {
    const auto stretch = std::ranges::upper_bound(timing_.stretches, next_, {}, &Timing::Stretch::end);
    if (stretch == timing_.stretches.end()) return 0;
    const std::int64_t first = stretch->first_row + next_ - stretch->start;
    const bool is_gap = next_ < stretch->start;
    std::size_t count = std::min<std::size_t>(records.capacity(), (is_gap ? stretch->start : stretch->end) - next_);
    if (!is_gap) count = batch_from(first, count);
    if (is_gap) {
      std::memset(records.valid(), 0, count * columns_.size());
    } else if (is_as_declared()) {
      bytes_.read(header_.data_start + first * row_step_, {records.bytes(), count * row_step_});
    } else {
      visit(first, count, [&]<class T>(std::size_t row, std::size_t slot, T value) {
        if constexpr (std::integral<T>)
          if (!fits_a_double(value) && !may_round_ && !is_whole(file_.slots()[slot].shape.type)) {
            file_.bad_value(too_many_digits(first + static_cast<std::int64_t>(row), slot, value));
            return records.set_null(row, slot);
          }
        records.set(row, slot, value);
      });
    }
    next_ += static_cast<std::int64_t>(count);
    return count;
  }

  void seek(std::int64_t record) { next_ = record; }

private:
  /// Makes each column an Element, with its offset from the start of the data.
  void lay_out_columns(bool is_transposed) {
    std::vector<std::int64_t> shape = header_.shape;
    if (shape.size() > 2 && (header_.is_fortran_order || is_transposed))
      throw SourceError("an array of more than two dimensions must be in C order, with time first\n"
                        "save numpy.ascontiguousarray(a)");
    if (is_transposed) std::ranges::reverse(shape);
    rows_ = shape.empty() ? 1 : shape[0];
    std::int64_t items = 1;
    for (std::size_t i = 1; i < shape.size() && items <= most_columns; ++i)
      items *= std::min(shape[i], most_columns + 1);
    if (items == 0) throw SourceError("the array has no columns");
    if (items > most_columns / std::ssize(header_.elements))
      throw SourceError(format(
          "the array has more than {} columns\nif time runs along its rows: WITH (transpose = true)", most_columns));
    if (shape.size() == 2 && !is_transposed && items > 100 * rows_ &&
        file_.slots().size() != static_cast<std::size_t>(items))
      file_.note(format("the array has {} rows of {} columns, and each row is a record\n"
                        "if each row is a signal: WITH (transpose = true)",
                        rows_, items));

    is_by_column_ = items > 1 && header_.is_fortran_order != is_transposed;
    row_step_ = header_.item_bytes * (is_by_column_ ? 1 : items);
    for (std::int64_t item = 0; item < items; ++item)
      for (Element column : header_.elements) {
        if (column.name.empty()) column.name = "value";
        if (items > 1) column.name += format("_{}", item);
        column.offset += item * header_.item_bytes * (is_by_column_ ? rows_ : 1);
        columns_.push_back(std::move(column));
      }
  }

  /// Dates are no values. The first field of them places the rows in time, if it can.
  void take_out_dates() {
    timing_.stretches = {{0, 0, rows_}};
    const auto found = std::ranges::find(columns_, 'M', &Element::kind);
    if (found == columns_.end()) return;
    Element dates = *found;
    dates.offset += header_.data_start;
    std::erase_if(columns_, [](const Element& column) { return column.kind == 'M'; });
    if (columns_.empty() || std::ranges::count(file_.slots(), dates.name, &SourceSlot::name) != 0)
      throw SourceError(format("no field can hold the dates in '{}'\ndeclare only the array's other fields, which the "
                               "dates then place in time",
                               dates.name));
    if (file_.option<bool>("time") == false) return;
    std::optional<Timing> timing = timing_of(bytes_, dates, row_step_, rows_, file_.interval());
    if (!timing)
      throw SourceError(format("the dates in '{}' do not rise by whole multiples of {}\n"
                               "to place each row at the nearest index, save the table as CSV\n"
                               "to go by the rows' positions alone: WITH (time = false)",
                               dates.name, file_.interval() != 0 ? "the declared interval" : "their shortest step"));
    timing_ = *std::move(timing);
  }

  std::string too_many_digits(std::int64_t row, std::size_t slot, auto value) const {
    return format("row {} holds {} in '{}', which has more digits than a DOUBLE\n"
                  "to round such numbers: WITH (round = true)\n"
                  "to keep times exact, save them as datetime64",
                  row, value, columns_[slot].name);
  }

  /// The fields of a structured array match by name if every declared one does, and otherwise by position.
  void pick_fields_by_name() {
    if (header_.elements.front().name.empty() || file_.slots().empty()) return;
    std::vector<std::string> labels;
    for (const Element& column : columns_) labels.push_back(column.name);
    std::map<std::string, std::size_t> positions;
    for (const std::string& name : field_names(labels)) positions.emplace(lower_case(name), positions.size());
    std::vector<Element> picked;
    for (const SourceSlot& slot : file_.slots()) {
      const auto found = positions.find(lower_case(slot.name));
      if (found == positions.end()) return;
      picked.push_back(columns_[found->second]);
    }
    columns_ = std::move(picked);
  }

  /// NumPy's usual integers have 64 bits, and seldom need them.
  void widen_large_integers(SourceHeader& described) {
    const auto is_wide = [](const Element& each) { return (each.kind == 'i' || each.kind == 'u') && each.size == 8; };
    if (std::ranges::none_of(columns_, is_wide)) return;
    for (std::int64_t first = 0, count = 0; first < rows_; first += count) {
      count = static_cast<std::int64_t>(batch_from(first, SIZE_MAX));
      visit(first, count, [&]<class T>(std::size_t row, std::size_t slot, T value) {
        if constexpr (std::integral<T>) {
          if (is_wide(columns_[slot]) && !std::in_range<std::int32_t>(value))
            described.slots[slot].shape = {Type::float64};
          if (!may_round_ && file_.slots().empty() && !fits_a_double(value))
            throw SourceError(too_many_digits(first + static_cast<std::int64_t>(row), slot, value));
        }
      });
    }
  }

  std::size_t batch_from(std::int64_t first, std::size_t most) const {
    return std::min<std::size_t>(most, std::min(rows_ - first, bytes_at_once / row_step_ + 1));
  }

  /// Whether the file's rows are the declared records, byte for byte.
  bool is_as_declared() const {
    if (is_by_column_ || static_cast<std::size_t>(row_step_) != file_.record_bytes()) return false;
    for (std::size_t slot = 0; slot < columns_.size(); ++slot) {
      const Element& column = columns_[slot];
      const Shape shape = file_.slots()[slot].shape;
      if (column.is_big_endian || column.kind == 'm' || shape.type == Type::string || shape != natural_shape(column) ||
          shape.bytes() != column.size || static_cast<std::size_t>(column.offset) != file_.offset(slot))
        return false;
    }
    return true;
  }

  void visit(std::int64_t first, std::size_t count, auto use) {
    const std::int64_t start = header_.data_start + first * row_step_;
    if (!is_by_column_) buffer_ = bytes_.text(start, static_cast<std::int64_t>(count) * row_step_);
    for (std::size_t slot = 0; slot < columns_.size(); ++slot) {
      const Element& column = columns_[slot];
      if (is_by_column_) buffer_ = bytes_.text(start + column.offset, static_cast<std::int64_t>(count) * row_step_);
      const char* const values = buffer_.data() + (is_by_column_ ? 0 : column.offset);
      for (std::size_t row = 0; row < count; ++row)
        decode(column, values + row * row_step_, [&](auto value) { use(row, slot, value); });
    }
  }

  const SourceFile& file_;
  BinaryFile bytes_;
  Header header_;
  std::vector<Element> columns_;
  std::int64_t rows_ = 0;
  Timing timing_;
  bool may_round_ = file_.option<bool>("round") == true;
  /// Whether each column lies in one piece, and the bytes from a value to the one below it.
  bool is_by_column_ = false;
  std::int64_t row_step_ = 0;
  std::int64_t next_ = 0;
  std::string buffer_;
};

} // namespace
} // namespace rql::npy

RQL_SOURCE(rql::npy::Reader, .name = "npy", .summary = "Reads NumPy arrays.", .extensions = {".npy"},
           .options = {
               rql::option<bool>("transpose", "whether each row of the array is a signal, not a record", "false"),
               rql::option<bool>("round", "whether to round a whole number that a DOUBLE cannot hold exactly", "false"),
               rql::option<bool>("time", "whether a field of dates places the rows in time", "true")})
