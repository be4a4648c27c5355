#include "header.hpp"

#include <algorithm>
#include <charconv>

namespace rql::npy {
namespace {

[[noreturn]] void refuse_header() { throw SourceError("the header of this .npy file is damaged"); }

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) refuse_header();
  return product;
}

/// A cursor over the few Python literals that NumPy writes.
class Literal {
public:
  explicit Literal(std::string_view text) : rest_(text) {}

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    rest_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse_header();
  }

  std::optional<std::string_view> take_string() {
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    if (quote == '\0') return std::nullopt;
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    if (text.size() == rest_.size()) refuse_header();
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  std::vector<std::int64_t> take_shape() {
    std::vector<std::int64_t> shape;
    for (expect("("); !take(")"); take(",")) {
      const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (failure != std::errc{} || shape.back() < 0) refuse_header();
      rest_.remove_prefix(end - rest_.data());
      take("L");
    }
    return shape;
  }

private:
  std::string_view rest_;
};

/// From the end of a type such as "<M8[ns]" or "<m8[15m]".
Fraction unit_of(std::string_view type) {
  constexpr std::pair<std::string_view, Fraction> units[] = {{"W]", 604'800},
                                                             {"D]", 86'400},
                                                             {"h]", 3600},
                                                             {"m]", 60},
                                                             {"s]", 1},
                                                             {"ms]", {1, 1000}},
                                                             {"us]", {1, 1'000'000}},
                                                             {"ns]", {1, 1'000'000'000}}};
  type.remove_prefix(type.find('[') + 1);
  std::uint32_t count = 1;
  type.remove_prefix(std::from_chars(type.data(), type.data() + type.size(), count).ptr - type.data());
  for (const auto& [name, seconds] : units)
    if (type == name) return count * seconds;
  return 0;
}

/// As in "<f8", "|S12" or "|V4", which is padding.
Element parse_type(std::string_view type) {
  Element element;
  if (type.size() < 2) refuse_header();
  element.is_big_endian = type[0] == '>';
  element.kind = type[1];
  std::from_chars(type.data() + 2, type.data() + type.size(), element.size);
  const std::int64_t size = element.size;
  const bool is_sized = size == 2 || size == 4 || size == 8 || (size == 1 && element.kind != 'f');
  const bool is_number = std::string_view("biuf").find(element.kind) != std::string_view::npos && is_sized;
  const bool is_bytes =
      std::string_view("SUV").find(element.kind) != std::string_view::npos && size > 0 && size <= 1 << 20;
  if (size == 8 && (element.kind == 'M' || element.kind == 'm')) element.unit = unit_of(type);
  const bool is_time = size == 8 && (element.kind == 'M' || element.unit != 0);
  if (!is_number && !is_bytes && !is_time)
    throw SourceError(format("the array's type '{}' is neither a real number nor a string\n"
                             "convert it before saving, with astype(float), or with .real and .imag",
                             type.substr(0, 20)));
  if (element.kind == 'U') element.size *= 4;
  return element;
}

void add_elements(Header& header, std::string_view name, std::string_view type,
                  const std::vector<std::int64_t>& shape) {
  std::int64_t count = 1;
  for (const std::int64_t length : shape) count = checked_product(count, length);
  if (count > most_columns - std::ssize(header.elements))
    throw SourceError(format("an item of the array has more than {} values", most_columns));
  Element element = parse_type(type);
  for (std::int64_t i = 0; i < count; ++i, header.item_bytes += element.size) {
    element.name = shape.empty() ? std::string(name) : format("{}_{}", name.substr(0, 100), i);
    element.offset = header.item_bytes;
    if (element.kind != 'V') header.elements.push_back(element);
  }
}

/// Either a type, or a list such as [('t', '<f8'), ('xyz', '<i2', (3,))].
void parse_description(Literal& text, Header& header) {
  if (const auto type = text.take_string()) return add_elements(header, "", *type, {});
  for (text.expect("["); !text.take("]"); text.take(",")) {
    text.expect("(");
    const auto name = text.take_string();
    text.take(",");
    const auto type = text.take_string();
    if (!name || !type) throw SourceError("the array's fields are nested or have titles\nsave it with plain fields");
    add_elements(header, *name, *type, text.take(",") ? text.take_shape() : std::vector<std::int64_t>());
    text.expect(")");
  }
}

void parse_dictionary(Literal text, Header& header) {
  bool has_shape = false;
  for (text.expect("{"); !text.take("}"); text.take(",")) {
    const auto key = text.take_string();
    text.expect(":");
    if (key == "descr" && header.item_bytes == 0) {
      parse_description(text, header);
    } else if (key == "shape") {
      header.shape = text.take_shape();
      has_shape = true;
    } else if (key == "fortran_order") {
      header.is_fortran_order = text.take("True");
      if (!header.is_fortran_order) text.expect("False");
    } else {
      refuse_header();
    }
  }
  if (header.elements.empty() || !has_shape) refuse_header();
}

} // namespace

Header read_header(const BinaryFile& file) {
  const std::string start = file.text(0, 12);
  if (start.starts_with("PK")) throw SourceError("this is a .npz archive\nsave one array with numpy.save");
  if (start.size() < 12 || !start.starts_with("\x93NUMPY"))
    throw SourceError("this is not a .npy file\nif it holds bare records: WITH (format = 'binary')");
  if (start[6] < 1 || start[6] > 3) throw SourceError(format("version {} of the .npy format is not known", +start[6]));
  constexpr std::int64_t longest_header = 16 << 20;
  const std::int64_t offset = start[6] == 1 ? 10 : 12;
  const std::int64_t length = start[6] == 1 ? little_endian<2>(&start[8]) : little_endian<4>(&start[8]);
  if (length > longest_header || offset + length > file.size()) refuse_header();

  Header header;
  header.data_start = offset + length;
  const std::string dictionary = file.text(offset, length);
  parse_dictionary(Literal(dictionary), header);
  std::int64_t bytes = header.item_bytes;
  for (const std::int64_t each : header.shape) bytes = checked_product(bytes, each);
  if (bytes > file.size() - header.data_start)
    throw SourceError(format("the file is cut short: its header promises {} bytes of data, but it holds {}", bytes,
                             file.size() - header.data_start));
  return header;
}

} // namespace rql::npy
