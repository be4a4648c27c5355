#include "core/input/text_index.hpp"

#include <algorithm>

namespace rql::input {
namespace {

/// Past this many, the marks are thinned out, so that memory does not grow with the file.
constexpr std::size_t most_marks = 1 << 16;

void read_text(const File& file, std::int64_t offset, char* text, std::size_t size) {
  file.read_at(offset, std::as_writable_bytes(std::span(text, size)));
}

} // namespace

TextIndex::TextIndex(File file, bool quoted, std::size_t width)
    : file_(std::move(file)), quoted_(quoted), counter_(quoted) {
  std::string start(std::min<std::int64_t>(file_.size(), 3), '\0');
  read_text(file_, 0, start.data(), start.size());
  start_.offset = static_cast<std::int64_t>(byte_order_mark(start, file_.path()));
  end_ = start_;
  marks_.push_back(start_);
  const auto left = static_cast<std::size_t>(file_.size() - start_.offset);
  for (std::size_t room = Tokens::usual_bytes; width > 1; room *= 2) {
    const std::size_t size = std::min(room, left);
    read_text(file_, start_.offset, counter_.resize(size), size);
    if (counter_.judge_layout(width, size == left)) break;
    check_token_size(size / width, file_.path());
  }
  table_width_ = counter_.table_width();
}

TextIndex::Mark TextIndex::load(Mark start, Tokens& tokens) const {
  tokens.set_layout(table_width_, !has_bad_line_);
  return read_piece(start, tokens, &Tokens::split);
}

void TextIndex::extend(std::int64_t tokens) {
  while (end_.token < tokens && !ended()) {
    end_ = read_piece(end_, counter_, &Tokens::count);
    if (!counter_.bad_lines().empty()) has_bad_line_ = true;
    remember(end_);
  }
}

void TextIndex::remember(Mark mark) {
  const std::lock_guard lock(mutex_);
  if (mark.offset - marks_.back().offset < least_gap_) return;
  marks_.push_back(mark);
  if (marks_.size() < most_marks) return;
  for (std::size_t kept = 0; kept < most_marks / 2; ++kept) marks_[kept] = marks_[2 * kept];
  marks_.resize(most_marks / 2);
  least_gap_ = mark.offset / std::ssize(marks_);
}

TextIndex::Mark TextIndex::mark_before(std::int64_t token) const {
  const std::lock_guard lock(mutex_);
  return std::partition_point(marks_.begin(), marks_.end(), [&](Mark mark) { return mark.token <= token; })[-1];
}

TextIndex::Mark TextIndex::read_piece(Mark start, Tokens& tokens, Tokens::Extent (Tokens::*find)(bool)) const {
  const auto left = static_cast<std::size_t>(file_.size() - start.offset);
  if (left == 0) throw Error(Fault::io, "the file changed while it was being read", {file_.path()});
  for (std::size_t room = Tokens::usual_bytes;; room *= 2) {
    const std::size_t size = std::min(room, left);
    read_text(file_, start.offset, tokens.resize(size), size);
    const Tokens::Extent found = (tokens.*find)(size == left);
    if (found.bytes > 0)
      return {start.offset + static_cast<std::int64_t>(found.bytes),
              start.token + static_cast<std::int64_t>(found.tokens)};
    check_token_size(size / std::max<std::size_t>(table_width_, 1), file_.path());
  }
}

TextPosition TextIndex::position(std::int64_t offset) const {
  TextPosition position;
  std::string text;
  for (std::int64_t at = start_.offset; at < offset; at += std::ssize(text)) {
    text.resize(std::min<std::int64_t>(offset - at, Tokens::usual_bytes));
    read_text(file_, at, text.data(), text.size());
    position.advance(text);
  }
  return position;
}

Place TextIndex::place_of_last() const {
  const std::int64_t last = end_.token - 1;
  Tokens tokens(quoted_);
  Mark start = mark_before(last);
  for (Mark end = load(start, tokens); end.token <= last; end = load(start, tokens)) start = end;
  return place_of(tokens[last - start.token], tokens.text(), position(start.offset), file_.path());
}

} // namespace rql::input
