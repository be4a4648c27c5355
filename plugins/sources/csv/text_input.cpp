#include "text_input.hpp"

#include <algorithm>

#include <rql/source_file.hpp>

namespace rql::csv {
namespace {

constexpr std::size_t block_bytes = 64 << 10;
constexpr std::size_t sample_lines = 200;
constexpr auto npos = std::string_view::npos;

/// The length of the text's whole lines. A CR ends one only if it cannot be the start of CR LF.
std::size_t whole_lines(std::string_view text) {
  if (const std::size_t feed = text.rfind('\n'); feed != npos) return feed + 1;
  return text.substr(0, text.find_last_not_of('\r') + 1).rfind('\r') + 1;
}

/// The length of the text's whole rows, leaving out line ends within quotes.
std::size_t whole_rows(std::string_view text) {
  if (text.find('"') == npos) return whole_lines(text);
  // Walks back over the stretches between quotes, of which every other one lies outside them.
  bool is_outside = std::ranges::count(text, '"') % 2 == 0;
  for (std::size_t end = text.size();; is_outside = !is_outside) {
    const std::size_t start = text.substr(0, end).rfind('"') + 1;
    const std::size_t with_quote = std::min(end + 1, text.size());
    const std::size_t lines = is_outside ? whole_lines(text.substr(start, with_quote - start)) : 0;
    if (lines != 0) return start + lines;
    if (start == 0) return 0;
    end = start - 1;
  }
}

[[noreturn]] void fail_to_read() { throw SourceError(format("cannot read the file: {}", std::strerror(errno))); }

} // namespace

TextInput::TextInput(const std::string& path) : file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
  if (!file_) fail_to_read();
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

std::string_view TextInput::next_rows(std::size_t bytes) {
  for (;; bytes *= 2) {
    const std::string_view text = peek(bytes);
    const std::size_t length = text.size() < bytes ? text.size() : whole_rows(text);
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
  target.resize(size + bytes);
  target.resize(size + std::fread(target.data() + size, 1, bytes, file_.get()));
  if (std::ferror(file_.get()) != 0) fail_to_read();
  at_end_ = std::feof(file_.get()) != 0;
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
