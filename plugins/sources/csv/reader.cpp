// CSV and TSV files. Chunks of rows are parsed ahead on other threads, and their records and errors come in file order.
#include <algorithm>
#include <deque>
#include <future>

#include <rql/source.hpp>

#include "chunk.hpp"
#include "survey.hpp"

namespace rql::csv {
namespace {

/// The length of the text's first lines, which end as Splitter has it.
std::size_t length_of_lines(std::string_view text, std::int64_t lines) {
  std::size_t length = 0;
  for (; lines > 0 && length < text.size(); --lines) {
    const std::size_t end = std::min(text.find_first_of("\r\n", length), text.size() - 1);
    const std::size_t past_returns = text.find_first_not_of('\r', end);
    length = (past_returns != std::string_view::npos && text[past_returns] == '\n' ? past_returns : end) + 1;
  }
  return length;
}

class Table {
public:
  explicit Table(const SourceFile& file) : file_(file), input_(file.path()) {
    const std::string_view sample = input_.sample();
    layout_ = find_layout(sample, file.slots());
    lines_before_chunk_ = layout_.lines_before_data;
    input_.skip(length_of_lines(sample, layout_.lines_before_data));
  }

  SourceHeader header() { return {layout_.feeds_slots ? file_.slots() : survey(input_, layout_)}; }

  std::size_t read(RecordBuffer& records) {
    while (true) {
      const Event* const event = next_event_ < chunk_.events.size() ? &chunk_.events[next_event_] : nullptr;
      const std::size_t rows = (event != nullptr ? event->row : chunk_.rows) - next_row_;
      if (rows == 0 && event == nullptr) {
        if (!take_next_chunk()) return 0;
      } else if (rows == 0 && event->kind == Event::Kind::blank_rows) {
        blank_rows_ += chunk_.events[next_event_++].count;
      } else if (blank_rows_ != 0) {
        return give_blank_rows(records);
      } else if (rows != 0) {
        return give_rows(records, std::min(rows, records.capacity()));
      } else {
        report(chunk_.events[next_event_++]);
      }
    }
  }

private:
  std::size_t give_blank_rows(RecordBuffer& records) {
    const std::size_t count = std::min(blank_rows_, records.capacity());
    std::memset(records.valid(), 0, count * file_.slots().size());
    blank_rows_ -= count;
    return count;
  }

  std::size_t give_rows(RecordBuffer& records, std::size_t count) {
    const std::size_t slots = file_.slots().size();
    std::memcpy(records.bytes(), &chunk_.bytes[next_row_ * file_.record_bytes()], count * file_.record_bytes());
    std::memcpy(records.valid(), &chunk_.valid[next_row_ * slots], count * slots);
    next_row_ += count;
    return count;
  }

  void report(const Event& event) const {
    const FilePosition position{lines_before_chunk_ + event.position.line, event.position.column};
    if (event.kind == Event::Kind::failure) throw SourceError(event.message, position);
    file_.bad_value(event.message, position);
  }

  /// Short enough that its records take a few megabytes at most, even if every cell is one byte and every field wide.
  std::size_t chunk_bytes() const {
    constexpr std::size_t most_text = 256 << 10;
    constexpr std::size_t most_records = 4 << 20;
    return std::clamp<std::size_t>(most_records * layout_.columns.size() / file_.record_bytes(), 2, most_text);
  }

  bool take_next_chunk() {
    static const std::size_t most_ahead = std::clamp(2 * std::thread::hardware_concurrency(), 2U, 8U);
    lines_before_chunk_ += std::exchange(chunk_.lines, 0);
    while (ahead_.size() < most_ahead && !input_.is_exhausted()) {
      // The spent chunk lends its memory to the next.
      Chunk next = std::exchange(chunk_, {});
      next.text = input_.next_rows(chunk_bytes());
      // A small file is not worth a thread. With both policies, a thread that cannot be had is no error.
      const bool is_alone = ahead_.empty() && input_.is_exhausted();
      ahead_.push_back(std::async(is_alone ? std::launch::deferred : std::launch::async | std::launch::deferred,
                                  parse_chunk, std::move(next), std::cref(layout_), std::cref(file_)));
    }
    if (ahead_.empty()) return false;
    chunk_ = ahead_.front().get();
    ahead_.pop_front();
    next_row_ = next_event_ = 0;
    return true;
  }

  const SourceFile& file_;
  TextInput input_;
  Layout layout_;
  Chunk chunk_;
  std::int64_t lines_before_chunk_ = 0;
  std::size_t next_row_ = 0;
  std::size_t next_event_ = 0;
  /// Held back until it is known that more than blank rows follows.
  std::size_t blank_rows_ = 0;
  /// Last, so that its threads are joined before what they use is destroyed.
  std::deque<std::future<Chunk>> ahead_;
};

} // namespace
} // namespace rql::csv

RQL_SOURCE(rql::csv::Table, .name = "csv", .summary = "Reads CSV and TSV files.", .extensions = {".csv", ".tsv"})
