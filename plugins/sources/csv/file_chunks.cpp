#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include "chunk_source.hpp"

namespace rql::csv {
namespace {

class FileChunks final : public ChunkSource {
public:
  FileChunks(TextInput& input, const Table& table) : input_(input), table_(table) {}

  bool next(Chunk& chunk) override {
    const std::size_t most_ahead = std::min<std::size_t>(table_.file.threads() > 1 ? table_.file.threads() + 1 : 1, 8);
    while (ahead_.size() < most_ahead && !input_.is_exhausted()) {
      // The spent chunk lends its memory to the next.
      Chunk next = std::exchange(chunk, {});
      next.text = input_.next_rows(chunk_bytes(), table_.layout.dialect);
      // A small file is not worth a thread. With both policies, a thread that cannot be had is no error.
      const bool is_alone = most_ahead == 1 || (ahead_.empty() && input_.is_exhausted());
      ahead_.push_back(std::async(is_alone ? std::launch::deferred : std::launch::async | std::launch::deferred,
                                  parse_chunk, std::move(next), std::cref(table_)));
    }
    if (ahead_.empty()) return false;
    chunk = ahead_.front().get();
    ahead_.pop_front();
    return true;
  }

  bool has_ended() const override { return ahead_.empty() && input_.is_exhausted(); }
  const Layout& layout() const override { return table_.layout; }

private:
  /// Short enough that its records take a few megabytes at most, even if every cell is one byte and every field wide.
  std::size_t chunk_bytes() const {
    constexpr std::size_t most_text = 256 << 10;
    constexpr std::size_t most_records = 4 << 20;
    return std::clamp<std::size_t>(most_records * table_.layout.columns.size() / table_.file.record_bytes(), 2,
                                   most_text);
  }

  TextInput& input_;
  Table table_;
  /// Last, so that its threads are joined before what they use is destroyed.
  std::deque<std::future<Chunk>> ahead_;
};

} // namespace

Layout layout_after_skipping(std::string_view text, const SourceFile& file, const Settings& settings) {
  const std::int64_t skipped = settings.skipped_lines;
  try {
    Layout layout = find_layout(text, file.slots(), settings);
    layout.lines_before_data += skipped;
    for (Remark& remark : layout.remarks) remark.position.line += skipped;
    return layout;
  } catch (const SourceError& error) {
    const FilePosition& at = error.position();
    throw SourceError(error.what(), {at.line != 0 ? at.line + skipped : 0, at.column});
  }
}

Layout read_heading(TextInput& input, const SourceFile& file, const Settings& settings) {
  input.skip_lines(settings.skipped_lines);
  Layout layout = layout_after_skipping(input.sample(), file, settings);
  input.skip_lines(layout.lines_before_data - settings.skipped_lines);
  return layout;
}

std::unique_ptr<ChunkSource> file_chunks(TextInput& input, const Table& table) {
  return std::make_unique<FileChunks>(input, table);
}

} // namespace rql::csv
