// The two sources of chunks.
#include <algorithm>
#include <array>
#include <deque>
#include <future>
#include <utility>

#include <rql/names.hpp>

#include "chunk.hpp"
#include "text_input.hpp"

namespace rql::csv {
namespace {

class FileChunks final : public ChunkSource {
public:
  FileChunks(const SourceFile& file, const Settings& settings)
      : settings_(settings), most_ahead_(std::min<std::size_t>(file.threads() > 1 ? file.threads() + 1 : 1, 8)),
        input_(settings.path) {
    input_.skip_lines(settings.skipped_lines);
    layout_ = find_layout(input_.sample(), settings.skipped_lines, settings);
    input_.skip_lines(layout_.lines_before_data - settings.skipped_lines);
  }

  bool next(Chunk& chunk) override {
    while (ahead_.size() < most_ahead_ && !input_.is_exhausted()) {
      // The spent chunk lends its memory to the next.
      Chunk next = std::exchange(chunk, {});
      next.text = input_.next_rows(chunk_bytes(), layout_.dialect);
      // A small file is not worth a thread. With both policies, a thread that cannot be had is no error.
      const bool is_alone = most_ahead_ == 1 || (ahead_.empty() && input_.is_exhausted());
      ahead_.push_back(std::async(is_alone ? std::launch::deferred : std::launch::async | std::launch::deferred,
                                  parse_chunk, std::move(next), std::cref(layout_), std::cref(settings_)));
    }
    if (ahead_.empty()) return false;
    chunk = ahead_.front().get();
    ahead_.pop_front();
    chunk.lines_before = layout_.lines_before_data + std::exchange(lines_, lines_ + chunk.lines);
    return true;
  }

  bool has_ended() const override { return ahead_.empty() && input_.is_exhausted(); }
  const Layout& layout() const override { return layout_; }

private:
  /// Short enough that its records take a few megabytes at most, even if every cell is one byte and every field wide.
  std::size_t chunk_bytes() const {
    constexpr std::size_t most_text = 256 << 10;
    constexpr std::size_t most_records = 4 << 20;
    return std::clamp<std::size_t>(most_records * layout_.least_cells / settings_.record_bytes(), 2, most_text);
  }

  const Settings& settings_;
  std::size_t most_ahead_;
  TextInput input_;
  Layout layout_;
  std::int64_t lines_ = 0;
  /// Last, so that its threads are joined before what they use is destroyed.
  std::deque<std::future<Chunk>> ahead_;
};

/// A live source cannot be sampled, so its table starts with the first line that gives a record. What comes before a
/// header or that line, such as the banner of a device that boots, is passed over. A later header starts a new table.
class LiveChunks final : public ChunkSource {
public:
  LiveChunks(const SourceFile& file, const Settings& settings) : file_(file), settings_(settings) {}

  bool next(Chunk& chunk) override {
    for (std::string text; text.empty(); chunk.text = text) {
      if (lines_.empty() && !receive()) return false;
      while (!lines_.empty() && !has_table_) text = open_table(take_line());
      while (!lines_.empty() && has_table_ && !is_header(lines_.front())) text += take_line();
      if (text.empty() && !lines_.empty()) has_table_ = false;
    }
    chunk = parse_chunk(std::move(chunk), layout_, settings_);
    chunk.lines_before = lines_taken_ - std::ranges::count(chunk.text, '\n');
    return true;
  }

  bool has_ended() const override { return at_end_ && lines_.empty(); }
  const Layout& layout() const override { return layout_; }

private:
  /// Fails if nothing new has come.
  bool receive() {
    if (at_end_) return false;
    const std::optional<std::size_t> size = file_.receive(buffer_);
    if (!size) return false;
    at_end_ = *size == 0;
    if (at_end_ && !partial_.empty()) add('\n');
    for (const char c : std::span(buffer_).first(*size)) add(c);
    if (partial_.size() > longest_row / 8) throw SourceError("a line is longer than 16 MiB");
    return true;
  }

  /// A CR ends its line at once, as nothing may follow it for a long time.
  void add(char c) {
    const bool ends_line = c == '\n' || c == '\r';
    if (std::exchange(after_return_, c == '\r') && ends_line) return;
    partial_ += ends_line ? '\n' : c;
    if (!ends_line) return;
    if (partial_.starts_with("\xEF\xBB\xBF")) partial_.erase(0, 3);
    lines_.push_back(std::exchange(partial_, {}));
  }

  std::string take_line() {
    ++lines_taken_;
    std::string line = std::move(lines_.front());
    lines_.pop_front();
    return line;
  }

  /// How many of the declared names a line of words spells.
  std::size_t names_in(const std::string& line) const {
    if (settings_.has_header == false || looks_numeric(line)) return 0;
    std::size_t most = 0;
    SplitRow row;
    for (const char separator : {',', ';', '\t'}) {
      split_row(std::string_view(line).substr(line.find_first_not_of("# ")), {settings_.separator.value_or(separator)},
                row);
      if (!row.cells.empty() && Row(row).count(is_number) == 0) most = std::max(most, names_.matches(Row(row)));
    }
    return most;
  }

  /// Among words alone, a row that spells the header again is data.
  bool is_header(const std::string& line) const {
    return std::ranges::any_of(layout_.columns, &Column::is_numeric) && names_in(line) == names_.size();
  }

  /// Judges one more line. Once there is a table, gives its lines so far.
  std::string open_table(const std::string& line) {
    if (lines_taken_ <= settings_.skipped_lines || (heading_.empty() && line == "\n")) return {};
    const std::size_t names = names_in(line);
    if (names > names_in_heading_ || names == names_.size()) {
      names_in_heading_ = names;
      heading_ = line;
      return {};
    }
    const std::string text = heading_ + line;
    const std::int64_t skipped = lines_taken_ - std::ranges::count(text, '\n');
    const bool has_header = names_in_heading_ != 0 || (settings_.has_header == true && !heading_.empty());
    std::string fault = format("the declaration has {} slot{}, but this line is no such record", names_.size(),
                               names_.size() == 1 ? "" : "s");
    try {
      Layout layout = find_layout(text, skipped, settings_);
      std::string rows = text.substr(length_of_lines(text, layout.lines_before_data - skipped));
      if (layout.feeds_slots && (gives_record(line, layout) || (has_header && looks_numeric(line))) && !rows.empty()) {
        adopt(std::move(layout));
        return rows;
      }
    } catch (const SourceError& error) {
      if (has_header && looks_numeric(line)) throw;
      fault = error.what();
    }
    if (!has_header && looks_numeric(line) && settings_.bad_rows != BadRows::skip)
      file_.bad_value(fault, {lines_taken_, 1});
    else if (!has_header && !std::exchange(has_met_banner_, true))
      file_.note(format("{} comes before the first record, and is none", csv::quoted(line.substr(0, line.size() - 1))),
                 {lines_taken_, 1});
    // A line of words may yet be a header that names no field, or the units below one.
    if (has_header && text.size() < longest_heading) heading_ = text;
    if (!has_header) heading_ = looks_numeric(line) || line.find('\0') != std::string::npos ? "" : line;
    return {};
  }

  bool gives_record(const std::string& line, const Layout& layout) const {
    Chunk trial;
    trial.text = line;
    trial = parse_chunk(std::move(trial), layout, settings_);
    return trial.rows != 0 && trial.events.empty();
  }

  void adopt(Layout layout) {
    // Times go on counting from the first table's origin.
    if (layout.time && layout_.time) layout.time->origin = layout_.time->origin;
    layout_ = std::move(layout);
    has_table_ = true;
    heading_.clear();
    names_in_heading_ = 0;
  }

  static constexpr std::size_t longest_heading = 64 << 10;

  const SourceFile& file_;
  const Settings& settings_;
  DeclaredNames names_{settings_.slots};
  Layout layout_;
  bool has_table_ = false;
  /// While there is none: the likeliest header, and the lines since.
  std::string heading_;
  std::size_t names_in_heading_ = 0;
  bool has_met_banner_ = false;

  std::array<char, 16 << 10> buffer_{};
  /// The whole lines that have come, each with an LF, and the start of the next.
  std::deque<std::string> lines_;
  std::string partial_;
  std::int64_t lines_taken_ = 0;
  bool after_return_ = false;
  bool at_end_ = false;
};

} // namespace

std::unique_ptr<ChunkSource> open_chunks(const SourceFile& file, const Settings& settings) {
  if (settings.is_live) return std::make_unique<LiveChunks>(file, settings);
  return std::make_unique<FileChunks>(file, settings);
}

} // namespace rql::csv
