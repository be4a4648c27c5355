#include "chunk.hpp"

#include "splitter.hpp"

namespace rql::csv {
namespace {

class ChunkBuilder {
public:
  ChunkBuilder(Chunk& chunk, const Layout& layout, const SourceFile& file)
      : chunk_(chunk), columns_(layout.columns), file_(file), slots_(file.slots().size()),
        record_bytes_(file.record_bytes()) {
    make_room();
  }

  void cell(std::string_view text) {
    const std::size_t index = cells_++;
    if (!text.empty()) width_ = cells_;
    if (index >= columns_.size() || !columns_[index].slot) return;
    const std::size_t slot = *columns_[index].slot;
    chunk_.valid[chunk_.rows * slots_ + slot] = !is_null(text) && store(text, index, slot);
  }

  void row(std::int64_t line, std::int64_t /*last_line*/) {
    const std::size_t cells = std::exchange(cells_, 0);
    const std::size_t width = std::exchange(width_, 0);
    if (cells == 0 && columns_.size() > 1) return;
    // In one column, "" is how a writer makes sure that a NULL is not taken for an empty line.
    if (width == 0 && cells != 1) return add_blank_row();
    if (width == 0 && columns_.size() > 1) return;
    if (cells < columns_.size() || width > columns_.size()) refuse_row(line, cells < columns_.size() ? cells : width);
    for (; placed_events_ < chunk_.events.size(); ++placed_events_) chunk_.events[placed_events_].position.line = line;
    if (++chunk_.rows == capacity_) make_room();
  }

  /// The row's own bad values would only distract from the fault that caused them.
  void fail(const SourceError& error) {
    while (chunk_.events.size() > placed_events_) chunk_.events.pop_back();
    chunk_.events.push_back({Event::Kind::failure, chunk_.rows, 0, error.what(), error.position()});
  }

private:
  bool store(std::string_view text, std::size_t index, std::size_t slot) {
    char* const target = &chunk_.bytes[chunk_.rows * record_bytes_ + file_.offset(slot)];
    const Shape shape = file_.slots()[slot].shape;
    if (shape.type == Type::string) {
      text.copy(target, shape.length);
      return true;
    }
    const Verdict verdict = parse_number(text, shape.type, columns_[index].marks, target);
    if (verdict != Verdict::good) add_bad_value(text, index, file_.slots()[slot], verdict);
    return verdict == Verdict::good;
  }

  [[gnu::cold]] void add_bad_value(std::string_view text, std::size_t index, const SourceSlot& slot, Verdict verdict) {
    chunk_.events.push_back({Event::Kind::bad_value,
                             chunk_.rows,
                             0,
                             format("column {} (field '{}') holds {}, which {}", index + 1, slot.name, quoted(text),
                                    explain(verdict, slot.shape.type)),
                             {0, static_cast<std::int64_t>(index) + 1}});
  }

  void add_blank_row() {
    std::vector<Event>& events = chunk_.events;
    if (events.empty() || events.back().kind != Event::Kind::blank_rows || events.back().row != chunk_.rows)
      events.push_back({Event::Kind::blank_rows, chunk_.rows});
    ++events.back().count;
    placed_events_ = events.size();
  }

  [[noreturn]] void refuse_row(std::int64_t line, std::size_t cells) const {
    const bool is_short = cells < columns_.size();
    throw SourceError(
        format("this row is too {}: it has {} cell{}, but the table has {} column{}{}", is_short ? "short" : "long",
               cells, cells == 1 ? "" : "s", columns_.size(), columns_.size() == 1 ? "" : "s",
               is_short ? "" : "\na cell that holds the separator, as a decimal comma may be, must be in quotes"),
        {line, static_cast<std::int64_t>(std::min(cells, columns_.size())) + 1});
  }

  void make_room() {
    capacity_ += capacity_ / 2 + 1;
    chunk_.bytes.resize(capacity_ * record_bytes_);
    chunk_.valid.resize(capacity_ * slots_);
  }

  Chunk& chunk_;
  std::span<const Column> columns_;
  const SourceFile& file_;
  std::size_t slots_;
  std::size_t record_bytes_;
  std::size_t capacity_ = 0;
  /// Of the row in progress: its cells, and those up to the last that is not empty.
  std::size_t cells_ = 0;
  std::size_t width_ = 0;
  /// The events that do not belong to the row in progress.
  std::size_t placed_events_ = 0;
};

} // namespace

Chunk parse_chunk(std::string_view text, const Layout& layout, const SourceFile& file) {
  Chunk chunk;
  ChunkBuilder builder(chunk, layout, file);
  try {
    chunk.lines = split_data(text, layout.separator, builder);
  } catch (const SourceError& error) {
    builder.fail(error);
  }
  return chunk;
}

} // namespace rql::csv
