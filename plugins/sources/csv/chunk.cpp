// Some rows of text as records. Nearly all rows are plain: each cell is a bare number, a bare word or empty. Those are
// converted where they lie. At anything else the row is split, classified and converted the slow way, from its start.
#include <cmath>

#include <fast_float/fast_float.h>

#include "records.hpp"

namespace rql::csv {
namespace {

/// Converts plain rows. Each function gives the end of what it has read, or null. The text must end with a zero.
class PlainRows {
public:
  PlainRows(const Table& table, const Settings& settings)
      : separator_(table.dialect.separator), starts_with_number_(table.columns[0].is_numeric) {
    // Only a declared number shows at a glance that a row is no heading and no footer.
    const auto is_number = [](const SourceSlot& slot) { return slot.shape.type != Type::string; };
    if (!settings.missing_numbers.empty() || table.series_column || std::ranges::none_of(settings.slots, is_number))
      return;
    for (const Column& column : table.columns) {
      const Shape shape = column.slot ? settings.slots[*column.slot].shape : Shape{Type::none};
      if (shape.type == Type::string && !settings.missing.empty()) return;
      const char mark = column.mark.sign == 0 || column.mark.sign == separator_ ? '0' : column.mark.sign;
      steps_.push_back({shape, column.slot.value_or(0), settings.offsets[column.slot.value_or(0)], mark});
    }
    if (table.time && table.time->mark.sign == separator_) return;
    if (table.time && table.time->parts.size() == 1) steps_[table.time->parts[0].column].is_time = true;
    is_possible_ = true;
  }

  template <bool has_times>
  [[gnu::always_inline]] const char* parse(const char* at, const char* end, char* record, std::uint8_t* valid,
                                           const TimeParser* times, Stamp* stamp) {
    const char separator = separator_;
    while (*at == ' ') ++at;
    if (!is_possible_ || (starts_with_number_ ? !is_digit(*at) && *at != '-' : !starts_plain_word(at))) return nullptr;
    for (Step *step = steps_.data(), *const last = &steps_.back();; ++step) {
      const bool is_time = has_times && step->is_time, is_declared = step->shape.type != Type::none;
      const char* const past =
          is_time && !is_declared ? times->take({at, end}, *stamp) : parse_cell(*step, at, end, record + step->offset);
      if (is_time && is_declared && times->take({at, end}, *stamp) != past) return nullptr;
      if (is_declared) valid[step->slot] = past != at;
      if (has_times) step->cell = at;
      if (past == nullptr || (past == at && separator == ' ')) return nullptr;
      at = past;
      if (step == last) break;
      if (*at++ != separator) return nullptr;
      while (*at == ' ') ++at;
    }
    at += *at == separator ? 1 : 0;
    at += *at == '\r' ? 1 : 0;
    return *at == '\n' ? at + 1 : nullptr;
  }

  /// A cell of the row that was parsed last.
  std::string_view cell(std::size_t column) const {
    return {steps_[column].cell, end_of_cell(steps_[column].cell, steps_[column].cell)};
  }

private:
  struct Step {
    /// Its type is none for a column that is not declared.
    Shape shape;
    std::size_t slot;
    std::size_t offset;
    /// A digit, which can never follow the digits of a number, if a plain row may have no mark here.
    char mark;
    /// Whether its numbers have proved too long for one exact division.
    bool is_long = false;
    bool is_time = false;
    const char* cell = nullptr;
  };

  bool starts_plain_word(const char* at) const {
    const std::string_view word(at, end_of_cell(at, at));
    return !word.empty() && *at != '#' && (((*at | ' ') != 't' && (*at | ' ') != 'g') || !names_total(word));
  }

  /// The next separator or control character, sought eight bytes at a time.
  [[gnu::always_inline]] const char* end_of_cell(const char* at, const char* end) const {
    constexpr std::uint64_t ones = 0x0101010101010101;
    for (std::uint64_t bytes = 0; end - at >= 8; at += 8) {
      std::memcpy(&bytes, at, sizeof bytes);
      const std::uint64_t unlike = bytes ^ (ones * static_cast<unsigned char>(separator_));
      // A byte that is too small borrows, which sets a high bit that it did not have.
      const std::uint64_t found = (((unlike - ones) & ~unlike) | ((bytes - ones * ' ') & ~bytes)) & (ones << 7);
      if (found != 0) return at + std::countr_zero(found) / 8;
    }
    while (*at != separator_ && static_cast<unsigned char>(*at) >= ' ') ++at;
    return at;
  }

  [[gnu::always_inline]] const char* parse_cell(Step& step, const char* at, const char* end, char* value) const {
    const Type type = step.shape.type;
    if (type == Type::float64) return parse_number<double>(step, at, end, value);
    if (type == Type::integer) return parse_number<std::int32_t>(step, at, end, value);
    if (type == Type::float32) return parse_number<float>(step, at, end, value);
    if (type == Type::uint) return parse_number<std::uint32_t>(step, at, end, value);
    if (type == Type::byte) return parse_number<std::uint8_t>(step, at, end, value);
    if (*at == '"') return nullptr;
    const std::string_view text(at, end_of_cell(at, end));
    if (type == Type::none) return text.end();
    if (std::ssize(text) > step.shape.length || text.ends_with(' ') || is_null_text(text)) return nullptr;
    std::fill(std::ranges::copy(text, value).out, value + step.shape.length, 0);
    return text.end();
  }

  template <class T>
  [[gnu::always_inline]] static const char* parse_number(Step& step, const char* at, const char* end, char* target) {
    if constexpr (std::floating_point<T>)
      if (step.is_long) return parse_long_real<T>(step.mark, at, end, target);
    const bool is_negative = *at == '-';
    std::uint64_t digits = 0;
    const char* const first = at + (is_negative ? 1 : 0);
    const char* const point = add_digits(first, digits);
    const char* const past = std::floating_point<T> && *point == step.mark ? add_digits(point + 1, digits) : point;
    if (past != at && past - first == (past != point ? 1 : 0)) return nullptr;
    T value{};
    if constexpr (std::integral<T>) {
      const auto number = static_cast<std::int64_t>(is_negative ? -digits : digits);
      value = static_cast<T>(number);
      if (past - first > 10 || value != number) return nullptr;
    } else {
      // While the digits and the power of ten are both exact, their quotient is rounded once, and so rightly.
      step.is_long = past - first > std::numeric_limits<T>::digits10 || (*past | ' ') == 'e';
      if (step.is_long) return parse_long_real<T>(step.mark, at, end, target);
      const auto scale = static_cast<T>(powers_of_ten[past == point ? 0 : past - point - 1]);
      value = static_cast<T>(static_cast<std::int64_t>(digits)) / (is_negative ? -scale : scale);
    }
    std::memcpy(target, &value, sizeof value);
    return past;
  }

  template <class Real>
  [[gnu::flatten]] static const char* parse_long_real(char mark, const char* at, const char* end, char* target) {
    Real value = 0;
    const auto [past, failure] = fast_float::from_chars_advanced(
        at, end, value, fast_float::parse_options(fast_float::chars_format::general, mark));
    std::memcpy(target, &value, sizeof value);
    if (failure == std::errc::invalid_argument) return at;
    return failure == std::errc{} && std::abs(value) < largest_exact_whole ? past : nullptr;
  }

  char separator_;
  bool starts_with_number_;
  bool is_possible_ = false;
  std::vector<Step> steps_;
};

class ChunkParser {
public:
  ChunkParser(Chunk& chunk, const Table& table, const Settings& settings)
      : chunk_(chunk), table_(table), settings_(settings), plain_(table, settings) {
    if (table.time) times_.emplace(*table.time, settings);
  }

  void parse() {
    const std::size_t rows_before = std::exchange(chunk_.rows, 0) * 9 / 8;
    chunk_.lines = 0;
    chunk_.events.clear();
    const char* const end = chunk_.text.data() + chunk_.text.size();
    std::size_t capacity = 0;
    for (const char* at = chunk_.text.data(); at != end;) {
      if (chunk_.rows == capacity) {
        capacity = std::max(rows_before, capacity + capacity / 2 + 1);
        chunk_.bytes.resize(capacity * settings_.record_bytes());
        chunk_.valid.resize(capacity * settings_.slots.size());
        if (times_) chunk_.stamps.resize(capacity);
      }
      const std::size_t room = capacity - chunk_.rows;
      const char* const past = times_ ? parse_plain_rows<true>(at, end, room) : parse_plain_rows<false>(at, end, room);
      at = past != at ? past : at + parse_other_row({at, end});
    }
  }

private:
  char* record() { return &chunk_.bytes[chunk_.rows * settings_.record_bytes()]; }
  std::uint8_t* valid() { return &chunk_.valid[chunk_.rows * settings_.slots.size()]; }

  template <bool has_times>
  [[gnu::noinline]] const char* parse_plain_rows(const char* at, const char* end, std::size_t room) {
    // These are locals, as a store through a char pointer could change any member.
    const std::size_t slots = settings_.slots.size(), record_bytes = settings_.record_bytes();
    char* record = this->record();
    std::uint8_t* valid = this->valid();
    TimeParser* const times = has_times ? &*times_ : nullptr;
    Stamp* stamp = has_times ? &chunk_.stamps[chunk_.rows] : nullptr;
    const bool is_joined = has_times && table_.time->parts.size() > 1;
    const auto first_line = static_cast<std::size_t>(chunk_.lines) + 1;
    std::size_t rows = 0;
    for (; rows < room; ++rows, record += record_bytes, valid += slots, stamp += has_times) {
      if (has_times) *stamp = {.line = static_cast<std::int32_t>(first_line + rows)};
      const char* const next = plain_.parse<has_times>(at, end, record, valid, times, stamp);
      if (next == nullptr) break;
      if constexpr (has_times)
        if (is_joined && !times->parse(times->text_of([&](std::size_t i) { return plain_.cell(i); }), *stamp)) break;
      at = next;
    }
    chunk_.rows += rows;
    chunk_.lines += static_cast<std::int64_t>(rows);
    return at;
  }

  /// Gives the row's length.
  [[gnu::noinline]] std::size_t parse_other_row(std::string_view text) {
    const std::size_t length = split_row(text, table_.dialect, row_);
    std::fill_n(record(), settings_.record_bytes(), 0);
    std::fill_n(valid(), settings_.slots.size(), 0);
    if (times_) chunk_.stamps[chunk_.rows] = {std::nan(""), 0, static_cast<std::int32_t>(chunk_.lines) + 1};
    const RowKind kind = classify(row_, table_, settings_);
    if (kind == RowKind::new_header) {
      add(Event::Kind::new_header, "this row is a new header, and the columns below it may differ");
    } else if (kind == RowKind::data) {
      add_record();
    } else if (kind == RowKind::blank) {
      // An empty line is a record only in a table of one column.
      const bool is_record = row_.cells.size() > 1 || table_.columns.size() == 1;
      if (is_record && !chunk_.is_tail && !settings_.time_column) ++chunk_.rows;
    } else if (kind == RowKind::comment) {
      add(Event::Kind::comment, "this comment was skipped");
    } else if (kind == RowKind::heading) {
      add(Event::Kind::heading, "this row repeats the heading, as when a logger restarts, and was skipped");
    } else if (chunk_.is_tail) {
      add(Event::Kind::footer, "this footer was skipped");
    } else if (kind != RowKind::other_series) {
      auto [message, position] = fault_of_row(row_, table_);
      add_bad_row(std::move(message), position.column - 1);
    }
    chunk_.lines += row_.lines;
    return length;
  }

  void add_record() {
    if (times_ && !read_time()) return;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const auto slot = table_.columns[i].slot;
      const std::string fault = slot ? store(row_.cells[i], table_.columns[i].mark, *slot) : "";
      if (fault.empty()) continue;
      add(Event::Kind::bad_value,
          format("column {} (field '{}') holds {}, which {}", i + 1, settings_.slots[*slot].name,
                 quoted(row_.cells[i].trimmed()), fault),
          i);
      if (settings_.bad_rows == BadRows::skip) return;
    }
    ++chunk_.rows;
  }

  /// Gives what is wrong with the cell, or "".
  std::string store(const Cell& cell, DecimalMark mark, std::size_t slot) {
    const Shape shape = settings_.slots[slot].shape;
    const std::string_view text = cell.trimmed();
    char* const value = record() + settings_.offsets[slot];
    if (shape.type == Type::string) {
      if (settings_.is_missing(text, {}) || (!cell.is_quoted && is_null_text(text))) return {};
      const std::string written = cell.as_written();
      if (std::ssize(written) > shape.length)
        return format("is too long for STRING[{}]\ndeclare the field as STRING[{}]", shape.length, written.size());
      std::ranges::copy(written, value);
    } else {
      if (settings_.is_missing(text, mark) || is_null(text)) return {};
      const Verdict verdict = parser_of(shape.type)(text, mark, value);
      if (verdict != Verdict::good && (verdict != Verdict::rounded || !settings_.may_round)) {
        std::fill_n(value, shape.bytes(), 0);
        return explain(verdict, shape.type, text, mark);
      }
    }
    valid()[slot] = 1;
    return {};
  }

  /// Fails if that makes the row a bad one. A time that does not place its row may be left out.
  bool read_time() {
    const TimeColumn& time = *table_.time;
    const std::string_view text = times_->text_of([&](std::size_t i) { return row_.cells[i].trimmed(); });
    if (times_->parse(text, chunk_.stamps[chunk_.rows])) return true;
    if (!settings_.time_column && is_null(row_.cells[time.parts.back().column].trimmed())) return true;
    auto [problem, readings] = times_->fault_of(text);
    for (Reading& reading : readings) reading.options.insert(0, time.options + ", ");
    if (!settings_.time_column) readings.push_back(by_position());
    const std::size_t column = time.parts[0].column;
    add_bad_row(offer(format("column {} holds {}, which {}", column + 1, quoted(text), problem), readings), column);
    return false;
  }

  /// Where a row's position is its time, a record of NULLs keeps its place.
  void add_bad_row(std::string message, std::size_t column) {
    add(Event::Kind::bad_row, std::move(message), column);
    if (settings_.bad_rows != BadRows::skip && !settings_.time_column) ++chunk_.rows;
  }

  void add(Event::Kind kind, std::string message, std::size_t column = 0) {
    const FilePosition position{chunk_.lines + 1, static_cast<std::int64_t>(column) + 1};
    chunk_.events.push_back({kind, chunk_.rows, {std::move(message), position}, Row(row_).count(looks_numeric) == 0});
  }

  Chunk& chunk_;
  const Table& table_;
  const Settings& settings_;
  PlainRows plain_;
  std::optional<TimeParser> times_;
  SplitRow row_;
};

} // namespace

void Chunk::insert(std::size_t at, const Chunk& other, std::size_t row, const Settings& settings) {
  const auto copy = [&](auto& to, const auto& from, std::size_t size) {
    to.insert(to.begin() + static_cast<std::ptrdiff_t>(at * size), &from[row * size], &from[row * size] + size);
  };
  copy(bytes, other.bytes, settings.record_bytes());
  copy(valid, other.valid, settings.slots.size());
  copy(stamps, other.stamps, 1);
  stamps[at].line += static_cast<std::int32_t>(other.lines_before - lines_before);
  ++rows;
}

Chunk parse_chunk(Chunk chunk, const Table& table, const Settings& settings) {
  ChunkParser(chunk, table, settings).parse();
  return chunk;
}

} // namespace rql::csv
