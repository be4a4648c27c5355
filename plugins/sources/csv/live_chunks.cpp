// A live source cannot be sampled, so its layout is judged anew at each line, until one line gives a record.
#include <algorithm>
#include <array>
#include <utility>

#include "chunk_source.hpp"

namespace rql::csv {
namespace {

class LiveChunks final : public ChunkSource {
public:
  LiveChunks(const SourceFile& file, const Settings& settings)
      : file_(file), settings_(settings), lines_to_skip_(settings.skipped_lines) {}

  bool next(Chunk& chunk) override {
    while (!(layout_ || judge_heading()) || whole_ == 0)
      if (!receive()) return false;
    chunk.text.assign(text_, 0, whole_);
    drop(whole_);
    chunk = parse_chunk(std::move(chunk), {file_, settings_, *layout_});
    return true;
  }

  bool has_ended() const override { return at_end_; }
  const Layout& layout() const override { return *layout_; }

private:
  static constexpr std::int64_t longest_heading = 100;
  static constexpr std::int64_t longest_silent_heading = 10;

  /// Fails if nothing new has come.
  bool receive() {
    if (at_end_) return false;
    const std::optional<std::size_t> size = file_.receive(buffer_);
    if (!size) return false;
    at_end_ = *size == 0;
    if (at_end_ && whole_ < text_.size()) take('\n');
    for (const char c : std::span(buffer_).first(*size)) take(c);
    if (text_.size() - whole_ > longest_row / 8) throw SourceError("a line is longer than 16 MiB");
    return true;
  }

  /// A CR ends its line at once, as nothing may follow it for a long time.
  void take(char c) {
    const bool ends_line = c == '\n' || c == '\r';
    if (std::exchange(after_return_, c == '\r') && ends_line) return;
    text_ += ends_line ? '\n' : c;
    if (!ends_line) return;
    if (whole_ == 0 && text_.starts_with("\xEF\xBB\xBF")) text_.erase(0, 3);
    whole_ = text_.size();
    if (lines_to_skip_ == 0) return;
    --lines_to_skip_;
    drop(whole_);
  }

  void drop(std::size_t bytes) {
    text_.erase(0, bytes);
    whole_ -= bytes;
  }

  /// Goes through the lines that are new. Once it succeeds, the text starts with the data.
  bool judge_heading() {
    while (judged_ < whole_) {
      const std::size_t start = std::exchange(judged_, text_.find('\n', judged_) + 1);
      const std::string_view line = std::string_view(text_).substr(start, judged_ - start);
      numeric_lines_ += looks_numeric(Cell{line}.trimmed()) ? 1 : 0;
      if (try_layout(line, numeric_lines_ > 2 || ++lines_ >= longest_heading)) return true;
      if (lines_ == longest_silent_heading && !at_end_)
        file_.note(format("no line has given a record yet, and the latest is {}", quoted(Cell{line}.trimmed())));
    }
    return at_end_ && text_.find_first_not_of(" \t\n") != std::string::npos && try_layout({}, true);
  }

  /// Until `must_do`, a layout that does not fit may only lack the lines that are still to come.
  bool try_layout(std::string_view newest, bool must_do) {
    Layout layout;
    try {
      layout = layout_after_skipping(std::string_view(text_).substr(0, judged_), file_, settings_);
    } catch (const SourceError&) {
      if (must_do) throw;
      return false;
    }
    if (!layout.feeds_slots && must_do)
      throw SourceError(format("the declaration has {} slot{}, but the lines have {} and no header that names them",
                               file_.slots().size(), file_.slots().size() == 1 ? "" : "s", layout.columns.size()));
    const std::size_t heading = length_of_lines(text_, layout.lines_before_data - settings_.skipped_lines);
    if (!must_do && !(layout.feeds_slots && heading < judged_ && gives_record(newest, layout))) return false;
    drop(heading);
    layout_ = std::move(layout);
    return true;
  }

  bool gives_record(std::string_view line, const Layout& layout) const {
    Chunk trial;
    trial.text = line;
    trial = parse_chunk(std::move(trial), {file_, settings_, layout});
    return trial.rows != 0 && trial.events.empty();
  }

  const SourceFile& file_;
  const Settings& settings_;
  std::optional<Layout> layout_;
  std::array<char, 16 << 10> buffer_{};
  /// What has come and is not yet parsed, with LF for every line end; and the length of its whole lines.
  std::string text_;
  std::size_t whole_ = 0;
  bool after_return_ = false;
  bool at_end_ = false;
  std::int64_t lines_to_skip_;
  /// While the layout is unknown: the bytes that were judged, their lines, and those that start as a number does.
  std::size_t judged_ = 0;
  std::int64_t lines_ = 0;
  std::int64_t numeric_lines_ = 0;
};

} // namespace

std::unique_ptr<ChunkSource> live_chunks(const SourceFile& file, const Settings& settings) {
  return std::make_unique<LiveChunks>(file, settings);
}

} // namespace rql::csv
