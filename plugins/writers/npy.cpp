// NumPy's .npy: a plain array if all slots have one type, and a structured one if not, or if the times are wanted.
#include <cerrno>
#include <cmath>
#include <fstream>

#include <rql/names.hpp>
#include <rql/writer.hpp>

namespace {

using namespace rql;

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

void append_bytes(std::string& bytes, auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }

class Npy {
public:
  Npy(const ExportFile& file, ExportOutput& out) : file_(file), has_times_(file.wants_time()) {
    const std::vector<ExportSlot>& slots = file.slots();
    bool is_plain = !has_times_;
    for (const ExportSlot& slot : slots) {
      is_plain &= numpy_type(slot.shape) == numpy_type(slots[0].shape);
      has_rationals_ |= slot.shape.type == Type::rational;
    }
    description_ = is_plain ? numpy_type(slots[0].shape) : fields();
    if (is_plain && slots.size() > 1) columns_ = format(" {}", slots.size());
    if (file.is_filtered() && !has_times_)
      out.warn("the array does not say which records --where kept\n--time adds their indices and times");
    out.append(header());
  }

  void write(const RecordBatch& records, ExportOutput& out) {
    rows_ += records.size();
    if (!has_times_ && !has_rationals_ && !records.has_nulls()) return out.append(records.bytes());
    std::string bytes;
    for (std::size_t row = 0; row < records.size(); ++row) {
      if (has_times_) {
        append_bytes(bytes, records.index(row));
        append_bytes(bytes, file_.time_of(records.index(row)));
      }
      for (std::size_t slot = 0; slot < file_.slots().size(); ++slot) append_value(bytes, records, row, slot);
    }
    out.append(bytes);
  }

  void finish(ExportOutput& out) const {
    std::fstream file(file_.path(), std::ios::in | std::ios::out | std::ios::binary);
    if (!(file << header()).flush())
      throw std::runtime_error(format("cannot write the header: {}", std::strerror(errno)));
    if (nans_ != 0) out.warn(format("a .npy file cannot hold a NULL, so {} of them are written as NaN", nans_));
    if (zeros_ != 0)
      out.warn(
          format("a .npy file cannot hold a NULL, so {} in whole or STRING fields are written as 0 or as empty text\n"
                 "with to_double(x) in the query, they become NaN",
                 zeros_));
  }

private:
  std::string fields() const {
    std::vector<std::string> names;
    std::vector<std::string> types;
    if (has_times_) {
      names = {"index", "time"};
      types = {"'<i8'", "'<f8'"};
    }
    for (const ExportSlot& slot : file_.slots()) {
      names.push_back(slot.name);
      types.push_back(numpy_type(slot.shape));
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

  /// Its length does not depend on the number of rows, which is known only at the end.
  std::string header() const {
    const std::string rows = std::to_string(rows_);
    std::string text =
        "{" + format("'descr': {}, 'fortran_order': False, 'shape': ({},{}), ", description_, rows, columns_) + "}";
    text.append(20 - rows.size(), ' ');
    const bool is_long = text.size() > 65'000;
    std::string start = is_long ? std::string("\x93NUMPY\2\0", 8) : std::string("\x93NUMPY\1\0", 8);
    text.append(63 - (start.size() + (is_long ? 4 : 2) + text.size()) % 64, ' ').push_back('\n');
    is_long ? append_bytes(start, static_cast<std::uint32_t>(text.size()))
            : append_bytes(start, static_cast<std::uint16_t>(text.size()));
    return start + text;
  }

  void append_value(std::string& bytes, const RecordBatch& records, std::size_t row, std::size_t slot) {
    const auto& [name, shape, offset] = file_.slots()[slot];
    const bool is_null = records.is_null(row, slot);
    if (is_whole(shape.type) || shape.type == Type::string) {
      zeros_ += is_null ? 1 : 0;
      bytes += records.bytes().substr(row * file_.record_bytes() + offset, shape.bytes());
      return;
    }
    nans_ += is_null ? 1 : 0;
    const double value = is_null ? NAN : records.number(row, slot);
    shape.type == Type::float32 ? append_bytes(bytes, static_cast<float>(value)) : append_bytes(bytes, value);
  }

  const ExportFile& file_;
  bool has_times_;
  bool has_rationals_ = false;
  std::string description_;
  /// What follows the number of rows in the shape.
  std::string columns_;
  std::size_t rows_ = 0;
  /// The NULLs, by what they became.
  std::int64_t nans_ = 0;
  std::int64_t zeros_ = 0;
};

} // namespace

RQL_WRITER(Npy, .name = "npy", .summary = "Writes NumPy arrays.", .extensions = {".npy"})
