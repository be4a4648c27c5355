// NumPy's .npy: a plain array if all slots have one type, and a structured one if not, or if the times are wanted,
// as they are where a condition has left records out.
//
// A NULL is written as NaN. No whole type has that, so at the first NULL in a whole slot they all become float64, which
// holds them exactly, and the rows that are already in the file are written again.
#include <algorithm>
#include <cmath>

#include <rql/names.hpp>
#include <rql/writer.hpp>

#include "../common/output_file.hpp"

namespace {

using namespace rql;

/// numpy.load refuses a header of more than 10,000 bytes. The rest is for the other keys and the padding.
constexpr std::size_t longest_description = 9'800;

std::string numpy_type(Shape shape) {
  switch (shape.type) {
  case Type::byte: return "'|u1'";
  case Type::integer: return "'<i4'";
  case Type::uint: return "'<u4'";
  case Type::float32: return "'<f4'";
  case Type::string: return format("'|S{}'", shape.length);
  default: return "'<f8'";
  }
}

/// A field of a structured array, which holds so many slots from the first on.
struct Field {
  std::string name;
  std::size_t first;
  std::size_t count;
};

/// Which neighbouring slots of one type share a field: none, those such as s_0 and s_1, or all.
enum class Merging { none, numbered, all };

std::vector<Field> fields_of(const std::vector<ExportSlot>& slots, Merging merging) {
  std::vector<Field> fields;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const std::string& name = slots[slot].name;
    if (merging != Merging::none && slot > 0 && slots[slot].shape == slots[slot - 1].shape) {
      Field& field = fields.back();
      const std::string& first = slots[field.first].name;
      const std::string stem = first.ends_with("_0") ? first.substr(0, first.size() - 2) : "";
      const bool is_next = field.name != "values" && name == format("{}_{}", stem, field.count);
      if (is_next || merging == Merging::all) {
        field.name = is_next ? stem : "values";
        ++field.count;
        continue;
      }
    }
    fields.push_back({name, slot, 1});
  }
  return fields;
}

class Npy {
public:
  Npy(const ExportFile& file, ExportOutput& out)
      : file_(file), output_(file.path()), has_times_(file.wants_time() || file.is_filtered()),
        may_lose_(out.option<bool>("lossy") == true) {
    const std::vector<ExportSlot>& slots = file.slots();
    is_plain_ = !has_times_;
    for (const ExportSlot& slot : slots) {
      is_plain_ &= numpy_type(slot.shape) == numpy_type(slots[0].shape);
      has_rationals_ |= slot.shape.type == Type::rational;
    }
    for (const Merging merging : {Merging::none, Merging::numbered, Merging::all}) {
      fields_ = fields_of(slots, merging);
      if (description().size() <= longest_description) break;
    }
    if (description().size() > longest_description)
      out.warn(format("the array has so many fields that numpy.load needs max_header_size={}", header().size()));
    output_.append(header());
  }

  void write(const RecordBatch& records, ExportOutput& /*out*/) {
    if (!is_widened_ && has_whole_null(records)) widen();
    rows_ += static_cast<std::int64_t>(records.size());
    if (!has_times_ && !has_rationals_ && !is_widened_ && !records.has_nulls()) return output_.append(records.bytes());
    std::string bytes;
    for (std::size_t row = 0; row < records.size(); ++row) {
      if (has_times_) {
        append_bytes(bytes, records.index(row));
        append_bytes(bytes, file_.time_of(records.index(row)));
      }
      for (std::size_t slot = 0; slot < file_.slots().size(); ++slot) append_value(bytes, records, row, slot);
    }
    output_.append(bytes);
  }

  void finish(ExportOutput& out) {
    output_.write(0, header());
    output_.close();
    if (nans_ != 0)
      out.warn(format("a .npy file cannot hold a NULL, so {} of them are written as NaN{}", nans_,
                      is_widened_ ? ", and whole numbers as float64" : ""));
  }

private:
  std::string type_of_slot(std::size_t slot) const {
    const Shape shape = file_.slots()[slot].shape;
    return numpy_type(is_widened_ && is_whole(shape.type) ? Shape{Type::float64} : shape);
  }

  std::string description() const {
    if (is_plain_) return type_of_slot(0);
    std::vector<std::string> names;
    std::vector<std::string> types;
    if (has_times_) {
      names = {"index", "time"};
      types = {"'<i8'", "'<f8'"};
    }
    for (const auto& [name, first, count] : fields_) {
      names.push_back(name);
      types.push_back(type_of_slot(first) + (count > 1 ? format(", ({},)", count) : ""));
    }
    // A stored stream's names may hold anything, and these go between quotes.
    for (std::string& name : names)
      for (char& letter : name)
        letter = letter < ' ' || letter > '~' || letter == '\'' || letter == '\\' ? '_' : letter;
    std::string list = "[";
    names = distinct_names(names);
    for (std::size_t i = 0; i < names.size(); ++i) list += format("('{}', {}), ", names[i], types[i]);
    return list + "]";
  }

  /// Its length depends neither on the number of rows, which is known only at the end, nor on widening.
  std::string header() const {
    const std::string rows = std::to_string(rows_);
    const std::string columns = is_plain_ && file_.slots().size() > 1 ? format(" {}", file_.slots().size()) : "";
    std::string text =
        "{" + format("'descr': {}, 'fortran_order': False, 'shape': ({},{}), ", description(), rows, columns) + "}";
    text.append(20 - rows.size(), ' ');
    const bool is_long = text.size() > 65'000;
    std::string start = is_long ? std::string("\x93NUMPY\2\0", 8) : std::string("\x93NUMPY\1\0", 8);
    text.append(63 - (start.size() + (is_long ? 4 : 2) + text.size()) % 64, ' ').push_back('\n');
    is_long ? append_bytes(start, static_cast<std::uint32_t>(text.size()))
            : append_bytes(start, static_cast<std::uint16_t>(text.size()));
    return start + text;
  }

  bool has_whole_null(const RecordBatch& records) const {
    for (std::size_t slot = 0; records.has_nulls() && slot < file_.slots().size(); ++slot)
      for (std::size_t row = 0; is_whole(file_.slots()[slot].shape.type) && row < records.size(); ++row)
        if (records.is_null(row, slot)) return true;
    return false;
  }

  /// Rows only grow, so going from the last to the first overwrites none that is still to be read.
  void widen() {
    is_widened_ = true;
    const std::int64_t start = std::ssize(header());
    const std::int64_t times = has_times_ ? 16 : 0;
    const std::int64_t row_bytes = times + static_cast<std::int64_t>(file_.record_bytes());
    for (std::int64_t end = rows_, count = 0; end > 0; end -= count) {
      count = std::min(end, (1 << 20) / row_bytes + 1);
      const std::string narrow = output_.read(start + (end - count) * row_bytes, count * row_bytes);
      std::string wide;
      for (std::size_t row = 0; row < narrow.size(); row += row_bytes) {
        wide.append(narrow, row, times);
        for (const auto& [name, shape, offset] : file_.slots())
          append_widened(wide, std::string_view(narrow).substr(row + times + offset, shape.bytes()), shape.type);
      }
      output_.write(start + (end - count) * (std::ssize(wide) / count), wide);
    }
  }

  static void append_widened(std::string& bytes, std::string_view value, Type type) {
    std::uint32_t bits = 0;
    if (!is_whole(type)) return void(bytes += value);
    std::memcpy(&bits, value.data(), value.size());
    append_bytes(bytes, type == Type::integer ? static_cast<double>(static_cast<std::int32_t>(bits)) : bits);
  }

  void append_value(std::string& bytes, const RecordBatch& records, std::size_t row, std::size_t slot) {
    const auto& [name, shape, offset] = file_.slots()[slot];
    const bool is_null = records.is_null(row, slot);
    if ((is_whole(shape.type) && !is_widened_) || shape.type == Type::string) {
      if (is_null && !may_lose_)
        throw std::runtime_error(
            format("record {} has a NULL in the STRING field '{}', which a .npy file cannot hold\n"
                   "a .csv or a .jsonl file holds it\nto write it as empty text: --with lossy=true",
                   records.index(row), name));
      bytes += records.bytes().substr(row * file_.record_bytes() + offset, shape.bytes());
      return;
    }
    nans_ += is_null ? 1 : 0;
    const double value = is_null ? NAN : records.number(row, slot);
    shape.type == Type::float32 ? append_bytes(bytes, static_cast<float>(value)) : append_bytes(bytes, value);
  }

  const ExportFile& file_;
  OutputFile output_;
  bool has_times_;
  bool may_lose_;
  bool has_rationals_ = false;
  bool is_plain_ = false;
  bool is_widened_ = false;
  std::vector<Field> fields_;
  std::int64_t rows_ = 0;
  /// The NULLs that became NaN.
  std::int64_t nans_ = 0;
};

} // namespace

RQL_WRITER(Npy, .name = "npy", .summary = "Writes NumPy arrays.", .extensions = {".npy"},
           .options = {
               rql::option<bool>("lossy", "whether to write a NULL text as empty, instead of stopping", "false")})
