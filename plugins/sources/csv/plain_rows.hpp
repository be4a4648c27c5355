// The quick way through a row in which every declared cell is a plain number or word, or empty. Nearly all rows are
// such. It converts the digits where they lie, without splitting the row first, and gives up at anything else.
#pragma once

#include <bit>
#include <cmath>

#include <fast_float/fast_float.h>

#include "chunk.hpp"

namespace rql::csv {

/// The cells of a row's time and of its date.
using TimeCells = std::array<std::string_view, 2>;

class PlainRows {
public:
  PlainRows(const Layout& layout, const Settings& settings)
      : dialect_(layout.dialect), starts_with_number_(layout.columns.front().is_numeric) {
    // Only a column of numbers shows at a glance that a row is no heading and no footer.
    is_possible_ =
        settings.missing_numbers.empty() && !layout.series_column &&
        std::ranges::any_of(settings.slots, [](const auto& slot) { return slot.shape.type != Type::string; });
    for (const Column& column : layout.columns) {
      const Shape shape = column.slot ? settings.slots[*column.slot].shape : Shape{Type::none};
      const std::size_t slot = column.slot.value_or(0);
      steps_.push_back({shape.type, column.marks.point ? '.' : ',', slot, settings.offsets[slot],
                        static_cast<std::size_t>(shape.length)});
      const bool has_mark = column.marks.point || (column.marks.comma && dialect_.separator != ',');
      is_possible_ &= shape.type == Type::string ? settings.missing.empty()
                                                 : has_mark || shape.type == Type::none || is_whole(shape.type);
    }
    if (layout.time) steps_[layout.time->index].time_cell = 0;
    if (layout.time && layout.time->date_index) steps_[*layout.time->date_index].time_cell = 1;
  }

  /// Stores the row that starts at `at`, and gives the start of the next; or null if the row is not plain. The text
  /// must have a zero at `end`.
  [[gnu::always_inline]] const char* parse(const char* at, const char* end, char* record, std::uint8_t* valid,
                                           TimeCells& time) const {
    if (!is_possible_) return nullptr;
    const char separator = dialect_.separator;
    at = past_spaces(at);
    if (starts_with_number_ ? !is_digit(*at) && *at != '-' : !starts_plain_word(at, end)) return nullptr;
    for (const Step* step = steps_.data();; ++step) {
      const char* const start = at;
      at = parse_cell(*step, at, end, record, valid);
      if (at == nullptr || (at == start && separator == ' ')) return nullptr;
      if (step->time_cell >= 0) time[step->time_cell] = {start, at};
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
    std::size_t length;
    int time_cell = -1;
  };

  static bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

  bool starts_plain_word(const char* at, const char* end) const {
    if (*at == '#' || *at == dialect_.separator || is_control(*at)) return false;
    return ((*at | ' ') != 't' && (*at | ' ') != 'g') || !names_total({at, end_of_cell(at, end)});
  }

  /// The next separator or control character, sought eight bytes at a time.
  [[gnu::always_inline]] const char* end_of_cell(const char* at, const char* end) const {
    constexpr std::uint64_t ones = 0x0101010101010101;
    for (; end - at >= 8; at += 8) {
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, at, sizeof bytes);
      const std::uint64_t unlike = bytes ^ (ones * static_cast<unsigned char>(dialect_.separator));
      // A byte that is too small borrows, which sets a high bit that it did not have.
      const std::uint64_t found = (((unlike - ones) & ~unlike) | ((bytes - ones * ' ') & ~bytes)) & (ones << 7);
      if (found != 0) return at + std::countr_zero(found) / 8;
    }
    while (*at != dialect_.separator && !is_control(*at)) ++at;
    return at;
  }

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
    const std::string_view text(at, end_of_cell(at, end));
    if (step.type == Type::string) {
      if (text.size() > step.length || text.ends_with(' ') || is_null_text(text)) return nullptr;
      std::memset(record + step.offset + text.size(), 0, step.length - text.size());
      text.copy(record + step.offset, text.size());
      valid[step.slot] = 1;
    }
    return at + text.size();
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
    return failure == std::errc{} && std::abs(value) < largest_exact_whole ? past : nullptr;
  }

  Dialect dialect_;
  bool starts_with_number_;
  std::vector<Step> steps_;
  bool is_possible_ = false;
};

} // namespace rql::csv
