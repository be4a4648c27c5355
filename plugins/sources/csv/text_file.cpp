#include "text_file.hpp"

#include <iconv.h>
#include <unistd.h>

#include <sys/stat.h>

#include <rql/source_file.hpp>

namespace rql::csv {
namespace {

constexpr std::size_t chunk_bytes = 64 << 10;

void check(bool has_worked) {
  if (!has_worked) throw SourceError(format("cannot read the file: {}", std::strerror(errno)));
}

} // namespace

TextFile::TextFile(const std::string& path) : file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
  struct stat status{};
  check(file_ && ::fstat(fileno(file_.get()), &status) == 0);
  size_ = static_cast<std::size_t>(status.st_size);
  std::string in(chunk_bytes, '\0'), out(2 * chunk_bytes, '\0');
  std::size_t left = std::fread(in.data(), 1, in.size(), file_.get());
  const bool is_utf16 = in.starts_with("\xFF\xFE") || in.starts_with("\xFE\xFF");
  check(std::ferror(file_.get()) == 0);
  // The files of /proc state a size that is not theirs. Like UTF-16, they are read from a temporary copy.
  if (!is_utf16 && left == std::min(size_, chunk_bytes)) return;
  const auto original = std::exchange(file_, {std::tmpfile(), std::fclose});
  const iconv_t opened = is_utf16 ? iconv_open("UTF-8", "UTF-16") : iconv_open("LATIN1", "LATIN1");
  check(file_ && reinterpret_cast<std::intptr_t>(opened) != -1);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  for (size_ = 0; left != 0; left += std::fread(in.data() + left, 1, in.size() - left, original.get())) {
    char *from = in.data(), *to = out.data();
    std::size_t room = out.size();
    iconv(opened, &from, &left, &to, &room);
    if (from == in.data()) throw SourceError("the file starts as UTF-16, but is not valid UTF-16\nsave it as UTF-8");
    size_ += std::fwrite(out.data(), 1, out.size() - room, file_.get());
    std::memmove(in.data(), from, left);
  }
  check(std::fflush(file_.get()) == 0 && std::ferror(file_.get()) == 0 && std::ferror(original.get()) == 0);
}

void TextFile::read(std::size_t from, std::size_t to, std::string& text) const {
  text.resize(std::min(to, size_) - from);
  const ssize_t count = ::pread(fileno(file_.get()), text.data(), text.size(), static_cast<off_t>(from));
  check(count >= 0);
  if (count < std::ssize(text)) throw SourceError("the file became shorter while it was being read");
}

void TextFile::read_rows(std::size_t from, std::size_t to, std::size_t bytes, Dialect dialect,
                         std::string& text) const {
  for (;; bytes *= 2) {
    read(from, std::min(from + bytes, to), text);
    if (from + bytes >= to) return;
    if (const std::size_t length = whole_rows(text, dialect)) return text.resize(length);
    if (bytes >= longest_row) throw SourceError("a row is longer than 128 MiB");
  }
}

std::size_t TextFile::below(std::int64_t lines) const {
  std::string text;
  read(0, 3, text);
  std::size_t at = text == "\xEF\xBB\xBF" ? 3 : 0;
  while (lines > 0 && at < size_) {
    read_rows(at, size_, chunk_bytes, {.has_quotes = false}, text);
    std::size_t length = 0;
    for (; lines > 0 && length < text.size(); --lines)
      length += length_of_lines({&text[length], text.size() - length}, 1);
    at += length;
  }
  return at;
}

} // namespace rql::csv
