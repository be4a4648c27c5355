// The text of a file. Counting tokens is many times quicker than converting them, so one reader counts them and notes
// where they lie. Any other can then start at any record, and each thread converts those that it needs itself.
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <limits>
#include <map>
#include <mutex>
#include <numeric>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "input.hpp"

namespace rql::text {
namespace {

constexpr std::int64_t unknown = std::numeric_limits<std::int64_t>::max();
/// Past this many, the marks are thinned out, so that memory does not grow with the file.
constexpr std::size_t most_marks = 1 << 16;

/// What is appended after it has been opened is not read.
class OpenFile {
public:
  explicit OpenFile(const std::string& path) : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail("open");
    size_ = std::max<std::int64_t>(::lseek(descriptor_, 0, SEEK_END), 0);
  }
  OpenFile(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor_); }

  std::int64_t size() const { return size_; }

  void read(std::int64_t offset, char* text, std::size_t size) const {
    for (std::size_t done = 0; done < size;) {
      const ssize_t got = ::pread(descriptor_, text + done, size - done, offset + static_cast<std::int64_t>(done));
      if (got < 0 && errno != EINTR) fail("read");
      if (got == 0) throw SourceError("the file became shorter while it was being read");
      done += std::max<ssize_t>(got, 0);
    }
  }

private:
  [[noreturn]] static void fail(std::string_view action) {
    throw SourceError(format("cannot {} the file: {}", action, std::generic_category().message(errno)));
  }

  int descriptor_;
  std::int64_t size_ = 0;
};

/// A place between two tokens.
struct Mark {
  std::int64_t offset = 0;
  /// How many tokens lie before it.
  std::int64_t token = 0;
};

/// Where the tokens lie. All the readers of a file share it.
class Index {
public:
  /// With a `width` above 1, the text may be a table of records with that many tokens.
  Index(const std::string& path, bool quoted, std::size_t width) : file_(path), counter_(quoted) {
    std::string start(std::min<std::int64_t>(file_.size(), 3), '\0');
    file_.read(0, start.data(), start.size());
    end_.offset = static_cast<std::int64_t>(byte_order_mark(start));
    marks_.push_back(end_);
    positions_.emplace(end_.offset, TextPosition{});
    const auto left = static_cast<std::size_t>(file_.size() - end_.offset);
    for (std::size_t room = Tokens::usual_bytes; width > 1; room *= 2) {
      const std::size_t size = std::min(room, left);
      file_.read(end_.offset, counter_.resize(size), size);
      if (counter_.judge_layout(width, size == left)) break;
      check_token_size(size / width);
    }
    table_width_ = counter_.table_width();
  }

  // These two are for the reader that counts.

  /// Counts on until so many tokens are known, or the file ends, and gives their number.
  std::int64_t extend(std::int64_t tokens) {
    while (end_.token < tokens && end_.offset < file_.size()) {
      end_ = read_piece(end_, counter_, &Tokens::count);
      if (!counter_.bad_lines().empty()) has_bad_line_ = true;
      remember(end_);
    }
    if (end_.offset == file_.size()) total_ = end_.token;
    return end_.token;
  }

  /// Supposes that the rest of the file is like what has been counted.
  double likely_tokens() const {
    return static_cast<double>(end_.token) * static_cast<double>(file_.size()) /
           static_cast<double>(std::max<std::int64_t>(end_.offset, 1));
  }

  // Any thread may call the rest.

  /// The tokens in the file, or `unknown`.
  std::int64_t total() const { return total_; }

  /// The last known mark that is not past a token.
  Mark mark_before(std::int64_t token) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::partition_point(marks_, [&](Mark mark) { return mark.token <= token; })[-1];
  }

  /// Splits the piece of the file that starts at a mark, and gives the mark at its end.
  Mark load(Mark start, Tokens& tokens) const {
    tokens.set_layout(table_width_, !has_bad_line_);
    return read_piece(start, tokens, &Tokens::split);
  }

  /// Lines are counted only for messages, from the nearest place that an earlier message has needed.
  TextPosition position(std::int64_t offset) {
    const std::lock_guard lock(mutex_);
    const auto nearest = std::prev(positions_.upper_bound(offset));
    TextPosition position = nearest->second;
    std::string text;
    for (std::int64_t at = nearest->first; at < offset; at += std::ssize(text)) {
      text.resize(std::min<std::int64_t>(offset - at, Tokens::usual_bytes));
      file_.read(at, text.data(), text.size());
      position.advance(text);
    }
    if (positions_.size() == most_marks) positions_.erase(std::next(positions_.begin()));
    return positions_[offset] = position;
  }

private:
  void remember(Mark mark) {
    const std::lock_guard lock(mutex_);
    if (mark.offset - marks_.back().offset < least_gap_) return;
    marks_.push_back(mark);
    if (marks_.size() < most_marks) return;
    for (std::size_t kept = 0; kept < most_marks / 2; ++kept) marks_[kept] = marks_[2 * kept];
    marks_.resize(most_marks / 2);
    least_gap_ = mark.offset / std::ssize(marks_);
  }

  Mark read_piece(Mark start, Tokens& tokens, Tokens::Extent (Tokens::*find)(bool)) const {
    const auto left = static_cast<std::size_t>(file_.size() - start.offset);
    if (left == 0) throw SourceError("the file changed while it was being read");
    for (std::size_t room = Tokens::usual_bytes;; room *= 2) {
      const std::size_t size = std::min(room, left);
      file_.read(start.offset, tokens.resize(size), size);
      const Tokens::Extent found = (tokens.*find)(size == left);
      if (found.bytes > 0)
        return {start.offset + static_cast<std::int64_t>(found.bytes),
                start.token + static_cast<std::int64_t>(found.tokens)};
      check_token_size(size / std::max<std::size_t>(table_width_, 1));
    }
  }

  OpenFile file_;
  Tokens counter_;
  std::size_t table_width_ = 0;
  Mark end_;
  /// Whether a bad line has been counted.
  std::atomic<bool> has_bad_line_ = false;
  std::atomic<std::int64_t> total_ = unknown;

  /// Guards the rest.
  mutable std::mutex mutex_;
  std::vector<Mark> marks_;
  std::int64_t least_gap_ = 0;
  /// By offset.
  std::map<std::int64_t, TextPosition> positions_;
};

class FileInput final : public Input {
public:
  FileInput(const SourceFile& file, const Values& values, const Rules& rules, const FileInput* earlier)
      : file_(file), values_(values), rules_(rules), piece_(values.has_strings()),
        index_(earlier != nullptr
                   ? earlier->index_
                   : std::make_shared<Index>(file.path(), values.has_strings(), rules.is_strict ? values.width() : 1)) {
  }

  Run find(std::int64_t token, std::size_t most) override {
    const std::int64_t total = index_->total();
    if (token >= total && !rules_.wraps) return {};
    token %= total;
    if (token < start_.token || token >= end_.token) load_piece_with(token);
    return {static_cast<std::size_t>(token - start_.token), std::min<std::size_t>(most, end_.token - token)};
  }

  const Tokens& piece() const override { return piece_; }
  TextPosition piece_start() const override { return index_->position(start_.offset); }

  RecordCount count(std::int64_t wanted) override {
    const auto width = static_cast<std::int64_t>(values_.width());
    const std::int64_t tokens = index_->extend(wanted > unknown / width ? unknown : wanted * width);
    if (index_->total() == unknown) return {tokens / width, static_cast<std::int64_t>(index_->likely_tokens()) / width};

    if (tokens % width != 0 && rules_.reports_unfinished && !rules_.wraps) report_unfinished(tokens);
    const std::int64_t begun = (tokens + width - 1) / width;
    // The records of text that wraps repeat only once a lap has ended where a record does.
    return {rules_.wraps ? tokens / std::gcd(tokens, width) : rules_.pads ? begun : tokens / width, begun, true};
  }

private:
  void load_piece_with(std::int64_t token) {
    const Mark mark = index_->mark_before(token);
    if (token < start_.token || mark.token > end_.token || end_.token == 0) end_ = mark;
    while (end_.token <= token) {
      start_ = end_;
      end_ = index_->load(start_, piece_);
    }
  }

  void report_unfinished(std::int64_t tokens) {
    const std::string_view last = piece_[find(tokens - 1, 1).first];
    TextPosition position = piece_start();
    position.advance({piece_.text().data(), last.data()});
    const FilePosition at = quoted_position(last, piece_.text(), position);
    file_.bad_value(values_.describe_unfinished(tokens, at), at);
  }

  const SourceFile& file_;
  const Values& values_;
  const Rules& rules_;
  /// The text between the two marks.
  Tokens piece_;
  Mark start_;
  Mark end_;
  std::shared_ptr<Index> index_;
};

} // namespace

std::unique_ptr<Input> file_input(const SourceFile& file, const Values& values, const Rules& rules,
                                  const Input* earlier) {
  return std::make_unique<FileInput>(file, values, rules, static_cast<const FileInput*>(earlier));
}

} // namespace rql::text
