#include "values.hpp"

#include <algorithm>
#include <cctype>

#include "numbers.hpp"

namespace rql::text {
namespace {

/// The tokens of one slot in consecutive records.
struct Column {
  std::size_t first_token;
  std::size_t end_token;
  std::size_t tokens_per_record;
  char* bytes;
  std::size_t record_bytes;
};

template <class T>
[[gnu::noinline]] void store_numbers(Tokens::View tokens, Column column, std::vector<std::size_t>& rejected) {
  for (std::size_t at = column.first_token; at < column.end_token; at += column.tokens_per_record) {
    T number{};
    if (!parse_number(tokens[at], number)) [[unlikely]]
      rejected.emplace_back() = at;
    std::memcpy(column.bytes, &number, sizeof number);
    column.bytes += column.record_bytes;
  }
}

void store_strings(const Tokens& tokens, Column column, std::size_t width, bool may_cut,
                   std::vector<std::size_t>& rejected) {
  for (std::size_t at = column.first_token; at < column.end_token; at += column.tokens_per_record) {
    std::string_view text = tokens[at];
    const bool is_null = means_null(text);
    if (text.starts_with('"')) text = text.substr(1, text.find('"', 1) - 1);
    if (is_null ||
        (!may_cut && text.substr(0, text.find_last_not_of('\0') + 1).size() > std::min(width, text.find('\0'))))
      rejected.push_back(at);
    text = text.substr(0, std::min(width, text.find('\0')));
    std::memcpy(column.bytes, text.data(), text.size());
    column.bytes += column.record_bytes;
  }
}

std::string accepted_by(Shape shape) {
  const Type type = shape.type;
  switch (type) {
  case Type::string:
    return format("a STRING[{}] holds at most {} bytes, so declare a longer one", shape.length, shape.length);
  case Type::byte: return "a BYTE is a whole number from 0 to 255";
  case Type::integer: return "an INTEGER is a whole number from -2147483648 to 2147483647";
  case Type::uint: return "a UINT is a whole number from 0 to 4294967295";
  default: return format("a {} is a finite decimal number, such as -1.5 or 2e-3", name_of(type));
  }
}

/// The options with which the table reader would take a line that a text source cannot, or none.
std::string_view table_options(std::string_view token, std::string_view line, bool on_first_line, std::size_t slots) {
  const auto has_separator = [](std::string_view text) { return text.find_first_of(",;") != std::string_view::npos; };
  const bool has_inner_comma = token.find(';') == std::string_view::npos && std::ranges::count(token, ',') == 1 &&
                               token.front() != ',' && token.back() != ',' && token.find('.') == std::string_view::npos;
  if (has_inner_comma && (slots == 1 || std::ranges::count(line, ',') == static_cast<std::ptrdiff_t>(slots)))
    return "format = 'csv', separator = ' ', decimal = ','";
  const bool is_word = token[0] == '#' || std::isalpha(static_cast<unsigned char>(token[0])) != 0;
  if (has_separator(token) || (on_first_line && is_word && has_separator(line))) return "format = 'csv'";
  const bool is_no_number = token == "nan" || token == "NaN" || token == "NA" || token.ends_with("inf");
  return token[0] == '#' || (on_first_line && is_word) || is_no_number ? "format = 'csv', separator = ' '" : "";
}

} // namespace

Values::Values(const SourceFile& file, bool is_strict) : file_(file), is_strict_(is_strict) {
  for (std::size_t slot = 0; slot < width(); ++slot) {
    has_strings_ |= file.slots()[slot].shape.type == Type::string;
    if (file.element(slot) == 0U) arrays_.push_back({slot, 0});
    if (file.element(slot)) ++arrays_.back().size;
  }
}

std::vector<BadToken> Values::store(const Tokens& tokens, std::size_t first, std::size_t count, RecordBuffer& buffer,
                                    std::size_t slot) const {
  const std::size_t width = this->width();
  std::vector<std::size_t> rejected;
  for (std::size_t step = 0; step < std::min(count, width); ++step) {
    const std::size_t target = (slot + step) % width;
    const Column column{first + step, first + count, width,
                        buffer.bytes() + (slot + step) / width * file_.record_bytes() + file_.offset(target),
                        file_.record_bytes()};
    switch (const Shape shape = file_.slots()[target].shape; shape.type) {
    case Type::byte: store_numbers<std::uint8_t>(tokens.view(), column, rejected); break;
    case Type::integer: store_numbers<std::int32_t>(tokens.view(), column, rejected); break;
    case Type::uint: store_numbers<std::uint32_t>(tokens.view(), column, rejected); break;
    case Type::float32: store_numbers<float>(tokens.view(), column, rejected); break;
    case Type::float64: store_numbers<double>(tokens.view(), column, rejected); break;
    default: store_strings(tokens, column, static_cast<std::size_t>(shape.length), !is_strict_, rejected);
    }
  }

  std::vector<BadToken> bad;
  for (const std::size_t token : rejected) {
    set_null(buffer, slot + token - first);
    if (!means_null(tokens[token])) bad.push_back({token, slot + token - first});
  }
  for (const auto& [token, values] : tokens.bad_lines()) {
    if (token < first || token >= first + count) continue;
    for (std::size_t each = 0; each < width; ++each) set_null(buffer, slot + token - first + each);
    bad.push_back({token, slot + token - first, values});
  }
  // Of a bad line's tokens only the line is reported, and it sorts first.
  std::ranges::sort(bad, [](BadToken a, BadToken b) {
    return std::pair(a.token, b.values_on_line) < std::pair(b.token, a.values_on_line);
  });
  std::size_t end_of_line = 0;
  std::erase_if(bad, [&](BadToken each) {
    if (each.values_on_line > 0) end_of_line = each.token + width;
    return each.values_on_line == 0 && each.token < end_of_line;
  });
  return bad;
}

std::size_t Values::finish(RecordBuffer& buffer, std::size_t slots) const {
  for (; slots % width() != 0; ++slots) set_null(buffer, slots);
  if (arrays_.empty() || std::memchr(buffer.valid(), 0, slots) == nullptr) return slots / width();
  for (std::size_t start = 0; start < slots; start += width())
    for (const auto [first, size] : arrays_)
      if (std::memchr(buffer.valid() + start + first, 0, size) != nullptr)
        for (std::size_t each = 0; each < size; ++each) set_null(buffer, start + first + each);
  return slots / width();
}

std::string Values::slot_name(std::size_t slot) const {
  constexpr std::size_t longest_name = 80;
  const std::string_view name = file_.slots()[slot].name;
  const std::optional<std::size_t> element = file_.element(slot);
  if (!element) return abridged(name, longest_name);
  return format("{}[{}]", abridged(name.substr(0, name.rfind('_')), longest_name), *element);
}

std::string Values::shortfall(std::size_t tokens) const {
  return format("record {} has {} of its {} values, and none for field '{}'", tokens / width(), tokens % width(),
                width(), slot_name(tokens % width()));
}

std::string Values::describe(BadToken bad, std::string_view token, std::int64_t slot, const FilePosition& at) const {
  if (bad.values_on_line % width() > 0)
    return format(
        "the line is not whole records: {}\n"
        "the first line is one record, so no record may go on over a line's end; a missing value is written NULL",
        shortfall(slot + bad.values_on_line));
  const Shape shape = file_.slots()[slot % width()].shape;
  const std::string_view options =
      shape.type == Type::string ? "" : table_options(token, at.excerpt, at.line == 1, width());
  const std::string help = options.empty()
                               ? accepted_by(shape) + "; a missing value is written NULL"
                               : format("a text source holds bare values between white space, with no header and no "
                                        "comments\nto read the file as a table, write WITH ({})",
                                        options);
  // A line break in a message would begin its advice.
  std::string shown = abridged(token, 40);
  std::ranges::replace(shown, '\n', ' ');
  return format("'{}' is not a valid {} for field '{}' of record {}\n{}", shown, shape.type, slot_name(slot % width()),
                slot / width(), help);
}

std::string Values::describe_unfinished(std::int64_t tokens, const FilePosition& at) const {
  const char* const help = at.excerpt.find_first_of(",;") != std::string::npos
                               ? "to read the file as a table, write WITH (format = 'csv')"
                               : "unless the first line is one record, line breaks mean nothing, so the missing or "
                                 "extra value may be on any line";
  return format("the last record is unfinished: {}\n{}", shortfall(tokens), help);
}

} // namespace rql::text
