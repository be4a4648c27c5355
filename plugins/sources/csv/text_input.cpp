#include "text_input.hpp"

#include <algorithm>
#include <utility>

#include <sys/stat.h>

#include <rql/source_file.hpp>

namespace rql::csv {
namespace {

constexpr std::size_t block_bytes = 64 << 10;
constexpr std::size_t sample_lines = 200;
constexpr auto npos = std::string_view::npos;

[[noreturn]] void fail_to_read() { throw SourceError(format("cannot read the file: {}", std::strerror(errno))); }

} // namespace

TextInput::TextInput(const std::string& path) : file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
  struct stat status{};
  if (!file_ || ::fstat(fileno(file_.get()), &status) != 0) fail_to_read();
  // The files of /proc have a size of 0, whatever they hold.
  if (S_ISREG(status.st_mode) && status.st_size > 0) unread_ = status.st_size;
  const std::string_view start = peek(3);
  if (start == "\xEF\xBB\xBF") skip(3);
  if (!start.starts_with("\xFF\xFE") && !start.starts_with("\xFE\xFF")) return;
  const iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail_to_read();
  from_utf16_.reset(converter);
  undecoded_.swap(text_);
  decode();
}

std::string_view TextInput::sample() {
  for (std::size_t bytes = block_bytes;; bytes *= 2) {
    const std::string_view text = peek(bytes);
    if (text.size() < bytes) return text;
    const auto lines =
        static_cast<std::size_t>(std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r')));
    // Wide rows are slow to judge, and a few of them say enough.
    if (lines >= sample_lines || (lines >= 8 && bytes >= 16 * block_bytes)) return text.substr(0, whole_lines(text));
    if (bytes >= longest_row / 8) return lines == 0 ? text : text.substr(0, whole_lines(text));
  }
}

void TextInput::skip_lines(std::int64_t lines) {
  while (lines > 0 && !is_exhausted()) {
    std::string_view text = next_rows(block_bytes, {.has_quotes = false});
    for (; lines > 0 && !text.empty(); --lines) text.remove_prefix(length_of_lines(text, 1));
    start_ -= text.size();
  }
}

std::string_view TextInput::next_rows(std::size_t bytes, Dialect dialect) {
  for (;; bytes *= 2) {
    const std::string_view text = peek(bytes);
    const std::size_t length = text.size() < bytes ? text.size() : whole_rows(text, dialect);
    if (length == 0 && !text.empty() && bytes < longest_row) continue;
    const std::string_view rows = length != 0 ? text.substr(0, length) : text;
    skip(rows.size());
    return rows;
  }
}

std::string_view TextInput::peek(std::size_t bytes) {
  while (text_.size() - start_ < bytes && !at_end_) {
    text_.erase(0, std::exchange(start_, 0));
    read_into(from_utf16_ ? undecoded_ : text_, std::max(block_bytes, bytes - text_.size()));
    if (from_utf16_) decode();
  }
  return std::string_view(text_).substr(start_, bytes);
}

void TextInput::read_into(std::string& target, std::size_t bytes) {
  const std::size_t size = target.size();
  bytes = std::min(bytes, unread_.value_or(bytes));
  target.resize(size + bytes);
  const std::size_t count = std::fread(target.data() + size, 1, bytes, file_.get());
  target.resize(size + count);
  if (std::ferror(file_.get()) != 0) fail_to_read();
  if (unread_ && count < bytes) throw SourceError("the file became shorter while it was being read");
  if (unread_) *unread_ -= count;
  at_end_ = count < bytes || unread_ == 0U;
}

void TextInput::decode() {
  char* in = undecoded_.data();
  std::size_t left = undecoded_.size();
  std::size_t room = 2 * left;
  text_.resize(text_.size() + room);
  char* out = text_.data() + text_.size() - room;
  // EINVAL means that the input ends within a character.
  if (iconv(from_utf16_.get(), &in, &left, &out, &room) == npos && (errno != EINVAL || at_end_))
    throw SourceError("the file starts as UTF-16, but is not valid UTF-16\nsave it as UTF-8");
  text_.resize(text_.size() - room);
  undecoded_.erase(0, undecoded_.size() - left);
}

} // namespace rql::csv
