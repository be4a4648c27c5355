// Where chunks come from: a file that is parsed ahead on other threads, or a live source that is parsed as it comes.
#include <deque>
#include <future>

#include <rql/names.hpp>

#include "records.hpp"

namespace rql::csv {
namespace {

class FileChunks final : public ChunkSource {
public:
  FileChunks(const SourceFile& file, const Settings& settings)
      : settings_(settings), file_(*settings.file),
        most_ahead_(std::min<std::size_t>(file.threads() > 1 ? file.threads() + 1 : 1, 8)) {
    // The sample must hold a few rows, however wide they are.
    std::string text;
    at_ = file_.below(settings.skipped_lines);
    for (std::size_t bytes = 128 << 10; bytes <= longest_row / 8 && lines_in(text) < 20; bytes *= 2)
      file_.read_rows(at_, file_.size(), bytes, {.has_quotes = false}, text);
    table = find_table(text, settings.skipped_lines, settings);
    at_ = tail_ = file_.below(lines_ = table.lines_before_data);
    // The tail is sought from the end of the file. The first line of each try may be cut, and proves nothing.
    for (std::size_t bytes = 4 << 10, from = file_.size(); from != at_ && tail_ == at_; bytes *= 2) {
      from = file_.size() - std::min(bytes, file_.size() - at_);
      file_.read(from, file_.size(), text);
      const std::size_t length = length_before_tail(text, table, settings);
      if (from == at_ || bytes >= longest_row || length > length_of_lines(text, 1)) tail_ = from + length;
    }
    if (!settings.time_column || !table.time || !table.time->is_newest_first || !table.feeds_slots) return;
    for (Chunk chunk; at_ < file_.size(); lines_ += lines_in(chunk.text)) {
      backlog_.emplace_back(at_, lines_);
      read_text(chunk);
    }
    is_reversed_ = true;
  }

  bool next(Chunk& chunk) override {
    while (ahead_.size() < most_ahead_ && (is_reversed_ ? !backlog_.empty() : at_ < file_.size())) {
      // The spent chunk lends its memory to the next.
      Chunk next = std::exchange(chunk, {});
      if (is_reversed_) {
        std::tie(at_, next.lines_before) = backlog_.back();
        backlog_.pop_back();
      }
      read_text(next);
      // A small file is not worth a thread. With both policies, a thread that cannot be had is no error.
      const bool is_alone = most_ahead_ == 1 || (ahead_.empty() && at_ >= tail_);
      ahead_.push_back(std::async(is_alone ? std::launch::deferred : std::launch::async | std::launch::deferred,
                                  parse_chunk, std::move(next), std::cref(table), std::cref(settings_)));
    }
    if (ahead_.empty()) return false;
    chunk = ahead_.front().get();
    ahead_.pop_front();
    if (is_reversed_) turn_round(chunk);
    if (!is_reversed_) chunk.lines_before = std::exchange(lines_, lines_ + chunk.lines);
    return true;
  }

  bool has_ended() const override { return true; }

private:
  void turn_round(Chunk& chunk) const {
    Chunk turned{.events = std::move(chunk.events), .lines_before = chunk.lines_before};
    for (Event& event : turned.events) event.row = 0;
    for (std::size_t row = chunk.rows; row-- != 0;) turned.insert(turned.rows, chunk, row, settings_);
    chunk = std::move(turned);
  }

  void read_text(Chunk& chunk) {
    // The records must take a few megabytes at most, even if every cell is one byte and every field wide.
    const auto bytes = std::clamp<std::size_t>((4 << 20) * table.least_cells / settings_.record_bytes(), 2, 256 << 10);
    chunk.is_tail = at_ >= tail_;
    file_.read_rows(at_, chunk.is_tail ? file_.size() : tail_, bytes, table.dialect, chunk.text);
    at_ += chunk.text.size();
  }

  const Settings& settings_;
  const TextFile& file_;
  std::size_t most_ahead_;
  /// The offsets of the next chunk and of the rows that no data follows, and the lines above the next chunk.
  std::size_t at_ = 0;
  std::size_t tail_ = 0;
  std::int64_t lines_ = 0;
  /// If the newest row is first, the chunks are read last to first. These are their offsets and the lines above them.
  bool is_reversed_ = false;
  std::vector<std::pair<std::size_t, std::int64_t>> backlog_;
  /// Last, so that its threads are joined before what they use is destroyed.
  std::deque<std::future<Chunk>> ahead_;
};

/// A live source cannot be sampled, so the lines so far are judged anew with each, until one gives a record. What comes
/// before a header or that line, such as the banner of a device that boots, is passed over.
class LiveChunks final : public ChunkSource {
public:
  LiveChunks(const SourceFile& file, const Settings& settings, Sender& sender)
      : file_(file), settings_(settings), sender_(sender) {}

  bool next(Chunk& chunk) override {
    std::size_t length = 0;
    do {
      while (!table.feeds_slots && text_.find('\n') != std::string::npos) judge(take(length_of_lines(text_, 1)));
      length = whole_lines(text_);
      // A failing sensor may send nothing but blank rows, so only the last line can be a tail, and is held back.
      const std::size_t last = length < 2 ? 0 : text_.rfind('\n', length - 2) + 1;
      const bool has_tail = length != 0 && length_before_tail(text_.substr(last, length - last), table, settings_) == 0;
      chunk.is_tail = has_tail && last == 0;
      if (has_tail && !(chunk.is_tail && at_end_)) length = last;
    } while (length == 0 && receive());
    if (length == 0) return false;
    chunk.lines_before = lines_;
    chunk.text = take(length);
    chunk = parse_chunk(std::move(chunk), table, settings_);
    for (std::size_t row = 0; table.time && table.time->counts_ticks && row < chunk.rows; ++row)
      if (!ticks_.convert(chunk.stamps[row].time)) doubt_ticks(chunk, row);
    return true;
  }

  bool has_ended() const override { return at_end_ && text_.empty(); }

private:
  void doubt_ticks(Chunk& chunk, std::size_t row) const {
    const auto column = static_cast<std::int64_t>(table.time->parts[0].column) + 1;
    const std::string problem =
        offer(format("column {} is labelled as times, but they have no unit and do not rise by the declared interval",
                     column),
              {{"to place each row by its time, give the unit, as in", table.time->options + ", time_unit = 'ms'"},
               by_position()});
    chunk.events.insert(std::ranges::upper_bound(chunk.events, row, {}, &Event::row),
                        {Event::Kind::bad_times, row, {problem, {chunk.stamps[row].line, column}}});
  }

  /// Fails if nothing new has come.
  bool receive() {
    std::array<char, 16 << 10> buffer;
    const std::optional<std::size_t> size = at_end_ ? std::nullopt : sender_.receive(buffer);
    if (!size) return false;
    at_end_ = *size == 0;
    if (at_end_ && !text_.empty() && !text_.ends_with('\n')) text_ += '\n';
    // A CR ends its line at once, as nothing may follow it for a long time.
    for (const char c : std::span(buffer).first(*size))
      if (!std::exchange(after_return_, c == '\r') || (c != '\n' && c != '\r')) text_ += c == '\r' ? '\n' : c;
    if (lines_ == 0 && text_.starts_with("\xEF\xBB\xBF")) text_.erase(0, 3);
    if (text_.size() > longest_row / 8) throw SourceError("a line is longer than 16 MiB");
    return true;
  }

  std::string take(std::size_t length) {
    std::string lines = text_.substr(0, length);
    text_.erase(0, length);
    lines_ += lines_in(lines);
    return lines;
  }

  /// If the line is the first row of a table, it is put back, with any others below the header.
  void judge(const std::string& line) {
    if (lines_ <= settings_.skipped_lines || (heading_.empty() && line == "\n")) return;
    if (line.find('\0') != std::string::npos) return heading_.clear();
    const std::string text = heading_ + line;
    const std::int64_t skipped = lines_ - lines_in(text);
    std::string fault = "this line is no record of the declared fields";
    try {
      Table found = find_table(text, skipped, settings_);
      has_header_ = found.is_named || (settings_.has_header == true && found.header_line != 0);
      if (!has_header_ && found.lines_before_data < lines_ - 1) {
        found.remarks = {{"the lines before this first record were skipped", {lines_, 1}}};
        found.lines_before_data = lines_ - 1;
      }
      const Chunk trial = found.feeds_slots ? parse_chunk({.text = line}, found, settings_) : Chunk{};
      const bool is_row = (has_header_ && looks_numeric(line)) || (trial.rows != 0 && trial.events.empty());
      if (found.feeds_slots && found.lines_before_data < lines_ && is_row) {
        table = std::move(found);
        lines_ = table.lines_before_data;
        return void(text_.insert(0, text, length_of_lines(text, lines_ - skipped)));
      }
    } catch (const SourceError& error) {
      // No later line can mend a header that names some fields and lacks another.
      const std::string words = lower_case(heading_);
      for (const std::string_view word : split_at_any(words, ",;\t\n\" "))
        if (looks_numeric(line) && settings_.names.contains(std::string(word))) throw;
      fault = error.what();
    }
    // A line of words may yet prove to be a header, or the units below one.
    heading_ = looks_numeric(line) && !has_header_ ? "" : text.size() < longest_row / 64 ? text : line;
    if (looks_numeric(line) && settings_.bad_rows != BadRows::skip) file_.bad_value(fault, {lines_, 1});
  }

  const SourceFile& file_;
  const Settings& settings_;
  Sender& sender_;
  /// What has come and is not yet taken, with an LF after each whole line, and the number of lines before it.
  std::string text_;
  std::int64_t lines_ = 0;
  bool after_return_ = false;
  bool at_end_ = false;
  /// The lines since the last that could be no part of a heading, and whether a header is certainly among them.
  std::string heading_;
  bool has_header_ = false;
  TickCounter ticks_{settings_.interval.to_double()};
};

} // namespace

std::unique_ptr<ChunkSource> open_chunks(const SourceFile& file, const Settings& settings, Sender* sender) {
  if (settings.is_live) return std::make_unique<LiveChunks>(file, settings, *sender);
  return std::make_unique<FileChunks>(file, settings);
}

} // namespace rql::csv
