#include "chunk.hpp"

#include <algorithm>

#include "plain_rows.hpp"
#include "row_kinds.hpp"
#include "text_input.hpp"
#include "time_column.hpp"

namespace rql::csv {
namespace {

class ChunkBuilder {
public:
  ChunkBuilder(Chunk& chunk, const Table& table)
      : chunk_(chunk), file_(table.file), settings_(table.settings), layout_(table.layout), plain_(table),
        slots_(file_.slots().size()), record_bytes_(file_.record_bytes()) {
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
    for (std::string_view time; rows < room; ++rows, record += record_bytes, valid += slots) {
      const char* const next = plain_.parse(at, end, record, valid, time);
      if (next == nullptr || (has_times && !add_stamp(Cell{time}.trimmed(), rows))) break;
      at = next;
    }
    chunk_.rows += rows;
    chunk_.lines += static_cast<std::int64_t>(rows);
    return at;
  }

  /// Gives the row's length.
  [[gnu::noinline]] std::size_t parse_other_row(std::string_view text) {
    const std::size_t length = split_row(text, layout_.dialect, row_);
    switch (kind_of_row(row_, layout_)) {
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
    if (layout_.time && !add_stamp(row_.cells[layout_.time->index].trimmed(), 0)) {
      chunk_.events.erase(chunk_.events.begin() + static_cast<std::ptrdiff_t>(events), chunk_.events.end());
      return add_bad_time();
    }
    ++chunk_.rows;
  }

  /// Tells whether the cell has a value.
  bool store(std::size_t column, std::size_t slot) {
    const Cell& cell = row_.cells[column];
    const auto& [name, shape] = file_.slots()[slot];
    char* const value = record() + file_.offset(slot);
    std::memset(value, 0, shape.bytes());
    const std::string_view text = cell.trimmed();
    const auto marks = shape.type != Type::string ? std::optional(layout_.columns[column].marks) : std::nullopt;
    if (settings_.is_missing(text, marks)) return false;
    if (shape.type == Type::string) {
      if (!cell.is_quoted && is_null_text(text)) return false;
      cell.as_written().copy(value, shape.bytes());
      return true;
    }
    const Verdict verdict = parser_of(shape.type)(text, layout_.columns[column].marks, value);
    if (verdict != Verdict::good && !is_null(text))
      add(Event::Kind::bad_value,
          format("column {} (field '{}') holds {}, which {}", column + 1, name, quoted(text),
                 explain(verdict, shape.type, text, layout_.columns[column].marks)),
          column);
    return verdict == Verdict::good;
  }

  /// Fails if the row must have a time, and has none. `ahead` rows are not yet counted in the chunk's lines.
  bool add_stamp(std::string_view cell, std::size_t ahead) {
    const std::optional<Instant> time = parse_time(cell, layout_);
    if (!time && settings_.time_column) return false;
    chunk_.stamps.push_back({time, chunk_.lines + static_cast<std::int64_t>(ahead) + 1});
    return true;
  }

  void add_bad_time() {
    const std::size_t column = layout_.time->index;
    if (settings_.dates == DateOrder::unknown && layout_.time->is_calendar &&
        is_calendar_time(row_.cells[column].trimmed()))
      return add(Event::Kind::failure,
                 format("column {} holds {}, and only you can say whether its day or its month comes first\n"
                        "if the day does: WITH (dates = 'day_first')\nif the month does: WITH (dates = 'month_first')",
                        column + 1, quoted(row_.cells[column].text)),
                 column);
    add(Event::Kind::bad_row,
        format("column {} holds {}, which is no time\n"
               "a column of times holds numbers, or follows ISO 8601, as 2024-03-01T09:30:00.25 and 09:30:00 do",
               column + 1, quoted(row_.cells[column].text)),
        column);
  }

  void add_blank_row() {
    if (settings_.time_column) return;
    std::vector<Event>& events = chunk_.events;
    if (events.empty() || events.back().kind != Event::Kind::blank_rows || events.back().row != chunk_.rows)
      add(Event::Kind::blank_rows);
    ++events.back().count;
  }

  void add_fault(Event::Kind kind) {
    RowFault fault = fault_of_row(row_, layout_);
    add(kind, std::move(fault.message), fault.column - 1);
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
  const SourceFile& file_;
  const Settings& settings_;
  const Layout& layout_;
  PlainRows plain_;
  SplitRow row_;
  std::size_t slots_;
  std::size_t record_bytes_;
  std::size_t capacity_ = 0;
};

} // namespace

Chunk parse_chunk(Chunk chunk, const Table& table) {
  ChunkBuilder(chunk, table).parse();
  return chunk;
}

} // namespace rql::csv
