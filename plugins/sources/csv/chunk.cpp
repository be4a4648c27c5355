#include "chunk.hpp"

#include "splitter.hpp"

namespace rql::csv {
namespace {

/// Where a column's cells go, worked out once for the chunk.
struct Target {
  const SourceSlot* declared = nullptr;
  std::size_t slot = 0;
  std::size_t offset = 0;
  NumberParser parse = nullptr;
  DecimalMarks marks;
};

class ChunkBuilder {
public:
  ChunkBuilder(Chunk& chunk, const Layout& layout, const SourceFile& file)
      : chunk_(chunk), columns_(layout.columns.size()), slots_(file.slots().size()),
        record_bytes_(file.record_bytes()) {
    for (const auto& [label, slot, marks] : layout.columns) {
      const SourceSlot* const declared = slot ? &file.slots()[*slot] : nullptr;
      targets_.push_back(slot ? Target{declared, *slot, file.offset(*slot), parser_of(declared->shape.type), marks}
                              : Target{});
    }
    chunk_.rows = 0;
    chunk_.events.clear();
    make_room();
  }

  void cell(std::string_view text) {
    const std::size_t index = cells_++;
    if (!text.empty()) width_ = cells_;
    if (index >= columns_ || targets_[index].declared == nullptr) return;
    const Target& target = targets_[index];
    const Verdict verdict =
        target.parse != nullptr ? target.parse(text, target.marks, record_ + target.offset) : Verdict::not_a_number;
    valid_[target.slot] = verdict == Verdict::good || take_other(text, index, verdict);
  }

  void row(std::int64_t line, std::int64_t /*last_line*/) {
    const std::size_t cells = std::exchange(cells_, 0);
    const std::size_t width = std::exchange(width_, 0);
    if (cells == 0 && columns_ > 1) return;
    // In one column, "" is how a writer makes sure that a NULL is not taken for an empty line.
    if (width == 0 && cells != 1) return add_blank_row();
    if (width == 0 && columns_ > 1) return;
    if (cells < columns_ || width > columns_) refuse_row(line, cells < columns_ ? cells : width);
    for (; placed_events_ < chunk_.events.size(); ++placed_events_) chunk_.events[placed_events_].position.line = line;
    record_ += record_bytes_;
    valid_ += slots_;
    if (++chunk_.rows == capacity_) make_room();
  }

  /// The row's own bad values would only distract from the fault that caused them.
  void fail(const SourceError& error) {
    while (chunk_.events.size() > placed_events_) chunk_.events.pop_back();
    chunk_.events.push_back({Event::Kind::failure, chunk_.rows, 0, error.what(), error.position()});
  }

private:
  /// Deals with a cell that gave no number, and tells whether it has a value.
  [[gnu::noinline]] bool take_other(std::string_view text, std::size_t index, Verdict verdict) {
    const auto& [name, shape] = *targets_[index].declared;
    char* const value = record_ + targets_[index].offset;
    std::memset(value, 0, shape.bytes());
    if (is_null(text)) return false;
    if (shape.type == Type::string) return text.copy(value, shape.length) != 0;
    chunk_.events.push_back({Event::Kind::bad_value,
                             chunk_.rows,
                             0,
                             format("column {} (field '{}') holds {}, which {}", index + 1, name, quoted(text),
                                    explain(verdict, shape.type)),
                             {0, static_cast<std::int64_t>(index) + 1}});
    return false;
  }

  [[gnu::noinline]] void add_blank_row() {
    std::vector<Event>& events = chunk_.events;
    if (events.empty() || events.back().kind != Event::Kind::blank_rows || events.back().row != chunk_.rows)
      events.push_back({Event::Kind::blank_rows, chunk_.rows});
    ++events.back().count;
    placed_events_ = events.size();
  }

  [[noreturn]] void refuse_row(std::int64_t line, std::size_t cells) const {
    const bool is_short = cells < columns_;
    throw SourceError(
        format("this row is too {}: it has {} cell{}, but the table has {} column{}{}", is_short ? "short" : "long",
               cells, cells == 1 ? "" : "s", columns_, columns_ == 1 ? "" : "s",
               is_short ? "" : "\na cell that holds the separator, as a decimal comma may be, must be in quotes"),
        {line, static_cast<std::int64_t>(std::min(cells, columns_)) + 1});
  }

  [[gnu::noinline]] void make_room() {
    capacity_ = std::max(chunk_.valid.size() / slots_, capacity_ + capacity_ / 2 + 1);
    chunk_.bytes.resize(capacity_ * record_bytes_);
    chunk_.valid.resize(capacity_ * slots_);
    record_ = &chunk_.bytes[chunk_.rows * record_bytes_];
    valid_ = &chunk_.valid[chunk_.rows * slots_];
  }

  Chunk& chunk_;
  std::vector<Target> targets_;
  std::size_t columns_;
  std::size_t slots_;
  std::size_t record_bytes_;
  std::size_t capacity_ = 0;
  /// Of the row in progress: its place, its cells, and those up to the last that is not empty.
  char* record_ = nullptr;
  std::uint8_t* valid_ = nullptr;
  std::size_t cells_ = 0;
  std::size_t width_ = 0;
  /// The events that do not belong to the row in progress.
  std::size_t placed_events_ = 0;
};

} // namespace

Chunk parse_chunk(Chunk chunk, const Layout& layout, const SourceFile& file) {
  ChunkBuilder builder(chunk, layout, file);
  try {
    chunk.lines = split_data(chunk.text, layout.separator, builder);
  } catch (const SourceError& error) {
    builder.fail(error);
  }
  return chunk;
}

} // namespace rql::csv
