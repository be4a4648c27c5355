#include "core/present/records.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>

#include <rql/names.hpp>

#include "core/present/cells.hpp"
#include "core/present/printable.hpp"

namespace rql::present {
namespace {

constexpr std::string_view index_title = "index";
constexpr std::string_view time_title = "time";
constexpr std::size_t column_gap = 2;
/// Lines are built in a buffer of about this size, which stays in the cache.
constexpr std::size_t buffer_bytes = std::size_t{16} << 10;

/// The width of a table's column when no records have been seen.
std::size_t usual_width(Shape shape) {
  switch (shape.type) {
  case Type::byte: return 4;
  case Type::integer:
  case Type::uint: return 8;
  case Type::float32: return 12;
  case Type::string: return std::clamp<std::size_t>(shape.length, 4, 32);
  default: return 20;
  }
}

std::string spelt(std::string_view text, RecordFormat format) {
  std::string out(longest_text(text.size()), '\0');
  out.resize(put_text(out.data(), text, format) - out.data());
  return out;
}

/// A name for each slot that no other column has.
std::vector<std::string> headings(const value::Schema& schema, bool beside_index, bool beside_time) {
  std::vector<std::string> names;
  if (beside_index) names.emplace_back(index_title);
  if (beside_time) names.emplace_back(time_title);
  const auto reserved = std::ssize(names);
  for (const value::Field& field : schema)
    for (std::int64_t element = 0; element < field.count; ++element) names.push_back(slot_name(field, element));
  names = distinct_names(std::move(names));
  return {names.begin() + reserved, names.end()};
}

/// The columns that the text between two pointers takes.
std::size_t width_of(const char* begin, const char* end, Type type) {
  return type == Type::string ? display_width({begin, end}) : end - begin;
}

/// Pads what was just written from `begin` to `end`: numbers on the left, and text on the right.
char* align(char* begin, char* end, Type type, std::size_t width) {
  const std::size_t padding = width - std::min(width, width_of(begin, end, type));
  if (type == Type::string) return std::fill_n(end, padding, ' ');
  std::memmove(begin + padding, begin, end - begin);
  std::fill_n(begin, padding, ' ');
  return end + padding;
}

} // namespace

const std::vector<std::string>& record_format_names() {
  static const std::vector<std::string> names{"table", "csv", "jsonl"};
  return names;
}

RecordFormat record_format(std::string_view name) {
  const auto& names = record_format_names();
  return static_cast<RecordFormat>(std::find(names.begin(), names.end(), name) - names.begin());
}

std::string slot_name(const value::Field& field, std::int64_t element) {
  return field.count == 1 ? field.name : field.name + "[" + std::to_string(element) + "]";
}

RecordPrinter::RecordPrinter(std::string_view stream, const value::Schema& schema, RecordStyle style,
                             std::optional<TimeColumn> time)
    : style_(style), time_(time), closing_("\n"), index_width_(usual_width({Type::integer})),
      record_bytes_(value::record_bytes(schema)) {
  const bool json = style.format == RecordFormat::jsonl;
  const std::string lead = style.format == RecordFormat::table ? std::string(column_gap, ' ') : ",";
  time_column_ = {std::string(time_title), {Type::float64}, json ? R"(,"time":)" : lead, usual_width({Type::float32})};
  if (json) {
    opening_ = R"({"stream":)" + spelt(stream, style.format) + R"(,"index":)";
    closing_ = "}}\n";
  }
  longest_line_ = opening_.size() + 3 * longest_number + closing_.size();
  const std::vector<std::string> names = headings(schema, !json, !json && time);
  for (const value::Field& field : schema) {
    for (std::int64_t element = 0; element < field.count; ++element) {
      Column column{spelt(names[columns_.size()], style.format), field.shape, lead};
      if (json) column.lead = (columns_.empty() ? R"(,"fields":{)" : ",") + column.name + ":";
      column.width = std::max(display_width(column.name), usual_width(field.shape));
      longest_line_ += column.lead.size() + column.name.size() + 2 * longest_cell(field.shape);
      columns_.push_back(std::move(column));
    }
  }
}

void RecordPrinter::fit(const value::Records& sample, std::int64_t last_index) {
  index_width_ = std::max(index_title.size(), std::to_string(last_index).size());
  time_column_.width = time_title.size();
  for (std::int64_t back = 0; time_ && back < 16; ++back) {
    std::array<char, longest_number> cell{};
    for (const std::int64_t number : {sample.first + back, std::max<std::int64_t>(last_index - back, 0)})
      time_column_.width = std::max<std::size_t>(time_column_.width,
                                                 put_real(cell.data(), time_->at(number), style_.format) - cell.data());
  }
  std::size_t offset = 0;
  for (Column& column : columns_) {
    std::string cell(longest_cell(column.shape), '\0');
    column.width = std::max(display_width(column.name), sample.valid ? null_text(RecordFormat::table).size() : 0);
    for (std::size_t i = 0; i < sample.count; ++i) {
      const char* end = put_cell(cell.data(), sample.bytes + i * record_bytes_ + offset, column.shape, style_);
      column.width = std::max(column.width, width_of(cell.data(), end, column.shape.type));
    }
    offset += column.shape.bytes();
  }
}

std::string RecordPrinter::header() const {
  if (style_.format == RecordFormat::jsonl) return {};
  const bool table = style_.format == RecordFormat::table;
  std::string line(table ? index_width_ - index_title.size() : 0, ' ');
  line += index_title;
  if (time_)
    line +=
        time_column_.lead + std::string(table ? time_column_.width - time_title.size() : 0, ' ') + time_column_.name;
  for (const Column& column : columns_) {
    const std::string padding(table ? column.width - display_width(column.name) : 0, ' ');
    line += column.lead + (column.shape.type == Type::string ? column.name + padding : padding + column.name);
  }
  return line.erase(line.find_last_not_of(' ') + 1) + "\n";
}

template <RecordFormat Format>
void RecordPrinter::append_as(std::string& out, const value::Records& records) const {
  const auto put = [](char* at, std::string_view text) { return std::copy(text.begin(), text.end(), at); };
  const auto buffer = std::make_unique_for_overwrite<char[]>(buffer_bytes + longest_line_);
  const RecordStyle style{Format, style_.exact};
  const std::uint64_t first = records.first;
  const std::byte* bytes = records.bytes;
  const std::uint8_t* valid = records.valid;
  char* at = buffer.get();
  for (std::size_t i = 0; i < records.count; ++i) {
    if constexpr (Format == RecordFormat::jsonl) at = put(at, opening_);
    char* cell = at;
    at = put_unsigned(at, first + i);
    if constexpr (Format == RecordFormat::table) at = align(cell, at, Type::integer, index_width_);
    if (time_) {
      cell = put(at, time_column_.lead);
      at = put_real(cell, time_->at(static_cast<std::int64_t>(first + i)), Format);
      if constexpr (Format == RecordFormat::table) at = align(cell, at, Type::float64, time_column_.width);
    }
    for (const Column& column : columns_) {
      cell = put(at, Format == RecordFormat::csv ? std::string_view(",") : column.lead);
      const bool has_value = valid == nullptr || *valid != 0;
      if (valid != nullptr) ++valid;
      at = has_value ? put_cell(cell, bytes, column.shape, style) : put(cell, null_text(Format));
      if constexpr (Format == RecordFormat::table)
        if (column.shape.type != Type::string || &column != &columns_.back())
          at = align(cell, at, column.shape.type, column.width);
      bytes += column.shape.bytes();
    }
    at = put(at, Format == RecordFormat::csv ? std::string_view("\n") : closing_);
    if (at >= buffer.get() + buffer_bytes) out.append(buffer.get(), std::exchange(at, buffer.get()) - buffer.get());
  }
  out.append(buffer.get(), at - buffer.get());
}

void RecordPrinter::append(std::string& out, const value::Records& records) const {
  switch (style_.format) {
  case RecordFormat::table: return append_as<RecordFormat::table>(out, records);
  case RecordFormat::csv: return append_as<RecordFormat::csv>(out, records);
  case RecordFormat::jsonl: return append_as<RecordFormat::jsonl>(out, records);
  }
}

} // namespace rql::present
