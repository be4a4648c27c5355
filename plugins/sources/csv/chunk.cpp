#include "chunk.hpp"

#include <algorithm>
#include <cmath>

#include "plain_rows.hpp"
#include "text_input.hpp"

namespace rql::csv {
namespace {

class ChunkBuilder {
public:
  ChunkBuilder(Chunk& chunk, const Layout& layout, const Settings& settings)
      : chunk_(chunk), settings_(settings), layout_(layout), plain_(layout, settings), slots_(settings.slots.size()),
        record_bytes_(settings.record_bytes()) {
    if (layout.time) times_.emplace(*layout.time, settings);
    chunk_.rows = 0;
    chunk_.lines = 0;
    chunk_.stamps.clear();
    chunk_.events.clear();
  }

  void parse() {
    if (chunk_.text.size() >= longest_row)
      return add(Event::Kind::failure, "this row is longer than 128 MiB, or has a quote that is never closed");
    const char* const end = chunk_.text.data() + chunk_.text.size();
    for (const char* at = chunk_.text.data(); at != end;) {
      if (chunk_.rows == capacity_) make_room();
      const char* const stop = parse_plain_rows(at, end);
      at = stop != at ? stop : at + parse_other_row({at, end});
    }
  }

private:
  /// Goes on while rows are plain and there is room for them.
  const char* parse_plain_rows(const char* at, const char* end) {
    // Locals, as a store through a char pointer could change any member.
    const std::size_t slots = slots_;
    const std::size_t record_bytes = record_bytes_;
    const std::size_t room = capacity_ - chunk_.rows;
    const bool has_times = layout_.time.has_value();
    char* record = this->record();
    std::uint8_t* valid = this->valid();
    std::size_t rows = 0;
    for (TimeCells time; rows < room; ++rows, record += record_bytes, valid += slots) {
      const char* const next = plain_.parse(at, end, record, valid, time);
      if (next == nullptr || (has_times && !add_stamp(time, rows))) break;
      at = next;
    }
    chunk_.rows += rows;
    chunk_.lines += static_cast<std::int64_t>(rows);
    return at;
  }

  /// Gives the row's length.
  [[gnu::noinline]] std::size_t parse_other_row(std::string_view text) {
    const std::size_t length = split_row(text, layout_.dialect, row_);
    switch (classify(row_, layout_, settings_)) {
    case RowKind::data: add_record(); break;
    case RowKind::nothing: break;
    case RowKind::blank: add_blank_row(); break;
    case RowKind::comment: add(Event::Kind::comment); break;
    case RowKind::heading: add(Event::Kind::heading); break;
    case RowKind::footer: add_fault(Event::Kind::footer); break;
    case RowKind::misshapen: add_fault(Event::Kind::bad_row); break;
    }
    chunk_.lines += row_.lines;
    return length;
  }

  void add_record() {
    const std::size_t events = chunk_.events.size();
    for (std::size_t i = 0; i < layout_.columns.size(); ++i)
      if (const auto slot = layout_.columns[i].slot) valid()[*slot] = store(i, *slot);
    if (settings_.bad_rows == BadRows::skip && chunk_.events.size() > events) {
      chunk_.events.resize(events + 1, chunk_.events[events]);
      chunk_.events.back().kind = Event::Kind::bad_row;
      return;
    }
    if (const auto& time = layout_.time) {
      const std::string_view cell = row_.cells[time->index].trimmed();
      if (!settings_.time_column && is_null(cell)) {
        chunk_.stamps.push_back({std::nan(""), 0, static_cast<std::int32_t>(chunk_.lines) + 1});
      } else if (!add_stamp({cell, row_.cells[time->date_index.value_or(0)].trimmed()}, 0)) {
        chunk_.events.erase(chunk_.events.begin() + static_cast<std::ptrdiff_t>(events), chunk_.events.end());
        return add_bad_time();
      }
    }
    ++chunk_.rows;
  }

  /// Tells whether the cell has a value.
  bool store(std::size_t column, std::size_t slot) {
    const Cell& cell = row_.cells[column];
    const auto& [name, shape] = settings_.slots[slot];
    const DecimalMarks marks = layout_.columns[column].marks;
    char* const value = record() + settings_.offsets[slot];
    std::memset(value, 0, shape.bytes());
    const std::string_view text = cell.trimmed();
    std::string fault;
    if (shape.type == Type::string) {
      if (settings_.is_missing(text, {}) || (!cell.is_quoted && is_null_text(text))) return false;
      const std::string written = cell.as_written();
      if (std::ssize(written) <= shape.length) return written.copy(value, written.size()), true;
      fault = format("is too long for STRING[{}]\ndeclare the field as STRING[{}]", shape.length, written.size());
    } else {
      if (settings_.is_missing(text, marks) || is_null(text)) return false;
      const Verdict verdict = parser_of(shape.type)(text, marks, value);
      if (verdict == Verdict::good || (verdict == Verdict::rounded && settings_.may_round)) return true;
      std::memset(value, 0, shape.bytes());
      fault = explain(verdict, shape.type, text, marks);
    }
    add(Event::Kind::bad_value,
        format("column {} (field '{}') holds {}, which {}", column + 1, name, quoted(text), fault), column);
    return false;
  }

  /// Fails if the cells give no time. `ahead` rows are not yet counted in the chunk's lines.
  bool add_stamp(const TimeCells& cells, std::size_t ahead) {
    Stamp stamp{.line = static_cast<std::int32_t>(chunk_.lines + static_cast<std::int64_t>(ahead) + 1)};
    if (!times_->parse(cells[0], cells[1], stamp)) return false;
    chunk_.stamps.push_back(stamp);
    return true;
  }

  void add_bad_time() {
    const TimeColumn& time = *layout_.time;
    std::string cell(row_.cells[time.index].text);
    if (time.date_index) cell = format("{} {}", row_.cells[*time.date_index].text, cell);
    std::vector<Reading> readings;
    if (time.calendar && settings_.calendar.format.empty()) readings.push_back(with_format(time.options + ", "));
    if (!settings_.time_column) readings.push_back(by_position());
    add(Event::Kind::bad_row,
        offer(format("column {} holds {}, which is no time{}", time.index + 1, csv::quoted(cell),
                     settings_.zone != nullptr ? " in that zone" : ""),
              readings),
        time.index);
  }

  void add_blank_row() {
    if (settings_.time_column) return;
    std::vector<Event>& events = chunk_.events;
    if (events.empty() || events.back().kind != Event::Kind::blank_rows || events.back().row != chunk_.rows)
      add(Event::Kind::blank_rows);
    ++events.back().count;
  }

  void add_fault(Event::Kind kind) {
    Remark fault = fault_of_row(row_, layout_);
    add(kind, std::move(fault.message), fault.position.column - 1);
  }

  void add(Event::Kind kind, std::string message = {}, std::size_t column = 0) {
    const auto has_number = [](const Cell& cell) { return looks_numeric(cell.trimmed()); };
    chunk_.events.push_back({kind,
                             chunk_.rows,
                             0,
                             std::move(message),
                             {chunk_.lines + 1, static_cast<std::int64_t>(column) + 1},
                             std::ranges::none_of(row_.cells, has_number)});
  }

  char* record() { return &chunk_.bytes[chunk_.rows * record_bytes_]; }
  std::uint8_t* valid() { return &chunk_.valid[chunk_.rows * slots_]; }

  void make_room() {
    capacity_ = std::max(chunk_.valid.size() / slots_, capacity_ + capacity_ / 2 + 1);
    chunk_.bytes.resize(capacity_ * record_bytes_);
    chunk_.valid.resize(capacity_ * slots_);
  }

  Chunk& chunk_;
  const Settings& settings_;
  const Layout& layout_;
  PlainRows plain_;
  std::optional<TimeParser> times_;
  SplitRow row_;
  std::size_t slots_;
  std::size_t record_bytes_;
  std::size_t capacity_ = 0;
};

} // namespace

Chunk parse_chunk(Chunk chunk, const Layout& layout, const Settings& settings) {
  ChunkBuilder(chunk, layout, settings).parse();
  return chunk;
}

} // namespace rql::csv
