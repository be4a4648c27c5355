#include "core/input/text_values.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "core/input/text_numbers.hpp"

namespace rql::input {
namespace {

/// The tokens of one slot in consecutive records.
struct Column {
  std::size_t first_token;
  std::size_t end_token;
  std::size_t tokens_per_record;
  std::byte* bytes;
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
    std::memset(column.bytes, 0, width);
    std::memcpy(column.bytes, text.data(), text.size());
    column.bytes += column.record_bytes;
  }
}

std::string accepted_by(Shape shape) {
  const Type type = shape.type;
  switch (type) {
  case Type::string: return fmt::format("a STRING[{0}] holds at most {0} bytes, so declare a longer one", shape.length);
  case Type::byte: return "a BYTE is a whole number from 0 to 255";
  case Type::integer: return "an INTEGER is a whole number from -2147483648 to 2147483647";
  case Type::uint: return "a UINT is a whole number from 0 to 4294967295";
  default: return fmt::format("a {} is a finite decimal number, such as -1.5 or 2e-3", name_of(type));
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

TextValues::TextValues(const value::Schema& schema, bool is_strict) : schema_(schema), is_strict_(is_strict) {
  std::size_t offset = 0;
  for (std::size_t field = 0; field < schema.size(); ++field) {
    const Shape shape = schema[field].shape;
    has_strings_ |= shape.type == Type::string;
    has_arrays_ |= schema[field].count > 1;
    for (std::int64_t element = 0; element < schema[field].count; ++element, offset += shape.bytes())
      slots_.push_back({shape, offset, field, element});
  }
}

std::vector<BadToken> TextValues::store(const Tokens& tokens, std::size_t first, std::size_t count, Batch& batch,
                                        std::size_t slot) const {
  const std::size_t width = slots_.size();
  std::vector<std::size_t> rejected;
  for (std::size_t step = 0; step < std::min(count, width); ++step) {
    const Slot& target = slots_[(slot + step) % width];
    const Column column{first + step, first + count, width,
                        batch.data() + (slot + step) / width * batch.record_bytes() + target.offset,
                        batch.record_bytes()};
    switch (target.shape.type) {
    case Type::byte: store_numbers<std::uint8_t>(tokens.view(), column, rejected); break;
    case Type::integer: store_numbers<std::int32_t>(tokens.view(), column, rejected); break;
    case Type::uint: store_numbers<std::uint32_t>(tokens.view(), column, rejected); break;
    case Type::float32: store_numbers<float>(tokens.view(), column, rejected); break;
    case Type::float64: store_numbers<double>(tokens.view(), column, rejected); break;
    default: store_strings(tokens, column, target.shape.length, !is_strict_, rejected);
    }
  }

  std::vector<BadToken> bad;
  for (const std::size_t token : rejected) {
    set_null(batch, slot + token - first);
    if (!means_null(tokens[token])) bad.push_back({token, slot + token - first});
  }
  for (const auto& [token, values] : tokens.bad_lines()) {
    if (token < first || token >= first + count) continue;
    for (std::size_t each = 0; each < width; ++each) set_null(batch, slot + token - first + each);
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

void TextValues::set_null(Batch& batch, std::size_t slot) const {
  const Slot& target = slots_[slot % slots_.size()];
  batch.set_null(slot / slots_.size(), slot % slots_.size(), 1, target.offset, target.shape.bytes());
}

void TextValues::pad(Batch& batch, std::size_t slot) const {
  for (; slot % slots_.size() != 0; ++slot) set_null(batch, slot);
}

void TextValues::spread_nulls(Batch& batch, std::size_t first_record) const {
  const std::uint8_t* valid = batch.view(0).valid;
  if (!has_arrays_ || valid == nullptr) return;
  for (std::size_t record = first_record; record < batch.size(); ++record) {
    std::size_t slot = 0;
    for (const value::Field& field : schema_) {
      if (std::memchr(valid + record * slots_.size() + slot, 0, field.count) != nullptr)
        batch.set_null(record, slot, field.count, slots_[slot].offset, field.count * field.shape.bytes());
      slot += field.count;
    }
  }
}

std::string TextValues::slot_name(std::size_t slot) const {
  const value::Field& field = schema_[slots_[slot].field];
  return field.count == 1 ? abridged(field.name) : fmt::format("{}[{}]", abridged(field.name), slots_[slot].element);
}

Diagnostic TextValues::describe(BadToken bad, std::string_view token, std::int64_t slot, Place place) const {
  if (const std::size_t got = bad.values_on_line % slots_.size(); got > 0)
    return {
        .place = std::move(place),
        .message =
            fmt::format("the line is not whole records: record {} has {} of its {} values, and none for field '{}'",
                        (slot + bad.values_on_line) / slots_.size(), got, slots_.size(), slot_name(got)),
        .help = {
            "the first line is one record, so no record may go on over a line's end; a missing value is written NULL"}};
  const Shape shape = slots_[slot % slots_.size()].shape;
  const Type type = shape.type;
  const std::string_view options =
      type == Type::string ? "" : table_options(token, place.excerpt, place.line == 1, slots_.size());
  std::vector<std::string> help{accepted_by(shape) + "; a missing value is written NULL"};
  if (!options.empty())
    help = {"a text source holds bare values between white space, with no header and no comments",
            fmt::format("to read the file as a table, write WITH ({})", options)};
  return {.place = std::move(place),
          .message = fmt::format("'{}' is not a valid {} for field '{}' of record {}", abridged(token, 40),
                                 name_of(type), slot_name(slot % slots_.size()), slot / slots_.size()),
          .help = std::move(help)};
}

Diagnostic TextValues::describe_unfinished(std::int64_t tokens, Place place) const {
  const std::size_t got = tokens % slots_.size();
  const char* const help = place.excerpt.find_first_of(",;") != std::string::npos
                               ? "to read the file as a table, write WITH (format = 'csv')"
                               : "unless the first line is one record, line breaks mean nothing, so the missing or "
                                 "extra value may be on any line";
  return {.place = std::move(place),
          .message =
              fmt::format("the last record is unfinished: record {} has {} of its {} values, and none for field '{}'",
                          tokens / slots_.size(), got, slots_.size(), slot_name(got)),
          .help = {help}};
}

} // namespace rql::input
