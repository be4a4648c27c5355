// The quick way through a row in which every declared cell is a plain number, or empty. Nearly all rows are such.
// It converts the digits where they lie, without splitting the row first, and gives up at anything else.
#pragma once

#include <cmath>

#include <fast_float/fast_float.h>

#include "chunk.hpp"

namespace rql::csv {

class PlainRows {
public:
  explicit PlainRows(const Table& table) : dialect_(table.layout.dialect) {
    const Layout& layout = table.layout;
    is_possible_ = table.settings.missing.empty();
    for (const auto& [label, slot, marks, is_numeric, unit] : layout.columns) {
      const Type type = slot ? table.file.slots()[*slot].shape.type : Type::none;
      steps_.push_back({type, marks.point ? '.' : ',', slot.value_or(0), slot ? table.file.offset(*slot) : 0});
      const bool has_mark = marks.point || (marks.comma && dialect_.separator != ',');
      is_possible_ &= type != Type::string && (has_mark || type == Type::none || is_whole(type));
    }
    if (layout.time) steps_[layout.time->index].is_time = true;
    starts_with_number_ = layout.columns.front().is_numeric;
  }

  /// Stores the row that starts at `at`, and gives the start of the next; or null if the row is not plain. The text
  /// must have a zero at `end`.
  [[gnu::always_inline]] const char* parse(const char* at, const char* end, char* record, std::uint8_t* valid,
                                           std::string_view& time) const {
    if (!is_possible_) return nullptr;
    const char separator = dialect_.separator;
    at = past_spaces(at);
    if (starts_with_number_ ? !is_digit(*at) && *at != '-' : *at == '#' || *at == separator || is_control(*at))
      return nullptr;
    for (const Step* step = steps_.data();; ++step) {
      const char* const start = at;
      at = parse_cell(*step, at, end, record, valid);
      if (at == nullptr || (at == start && separator == ' ')) return nullptr;
      if (step->is_time) time = {start, at};
      if (step == &steps_.back()) break;
      if (*at != separator) return nullptr;
      at = past_spaces(at + 1);
    }
    if (*at == '\n') return at + 1;
    at += *at == separator ? 1 : 0;
    at += *at == '\r' ? 1 : 0;
    return *at == '\n' ? at + 1 : nullptr;
  }

private:
  struct Step {
    /// None for a column that is not declared.
    Type type;
    char decimal_mark;
    std::size_t slot;
    std::size_t offset;
    bool is_time = false;
  };

  static bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

  static const char* past_spaces(const char* at) {
    while (*at == ' ') ++at;
    return at;
  }

  /// Gives the end of the number, which is `at` if there is none, or null.
  [[gnu::always_inline]] const char* parse_cell(const Step& step, const char* at, const char* end, char* record,
                                                std::uint8_t* valid) const {
    const auto store = [&](auto value) {
      const char* const past = parse_number(at, end, step.decimal_mark, value);
      std::memcpy(record + step.offset, &value, sizeof value);
      valid[step.slot] = past != at;
      return past;
    };
    if (step.type == Type::integer) return store(std::int32_t{});
    if (step.type == Type::float64) return store(double{});
    if (step.type == Type::float32) return store(float{});
    if (step.type == Type::uint) return store(std::uint32_t{});
    if (step.type == Type::byte) return store(std::uint8_t{});
    if (*at == '"') return nullptr;
    while (*at != dialect_.separator && !is_control(*at)) ++at;
    return at;
  }

  template <std::integral Whole>
  [[gnu::always_inline]] static const char* parse_number(const char* at, const char* /*end*/, char /*mark*/,
                                                         Whole& value) {
    const bool is_negative = *at == '-';
    const char* const digits = at + (is_negative ? 1 : 0);
    const char* past = digits;
    std::uint64_t size = 0;
    for (; is_digit(*past); ++past) size = 10 * size + static_cast<unsigned>(*past - '0');
    if (past == digits) return at;
    if (past - digits > 10) return nullptr;
    const std::int64_t number = is_negative ? -static_cast<std::int64_t>(size) : static_cast<std::int64_t>(size);
    value = static_cast<Whole>(number);
    return value == number ? past : nullptr;
  }

  template <std::floating_point Real>
  [[gnu::flatten]] static const char* parse_number(const char* at, const char* end, char mark, Real& value) {
    const auto [past, failure] = fast_float::from_chars_advanced(
        at, end, value, fast_float::parse_options(fast_float::chars_format::general, mark));
    if (failure == std::errc::invalid_argument) return at;
    return failure == std::errc{} && std::isfinite(value) ? past : nullptr;
  }

  Dialect dialect_;
  std::vector<Step> steps_;
  bool is_possible_ = false;
  bool starts_with_number_ = false;
};

} // namespace rql::csv
