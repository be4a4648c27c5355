// A file as UTF-8 text, handed out in pieces that end where a row does.
#pragma once

#include <cstdio>
#include <iconv.h>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "splitter.hpp"

namespace rql::csv {

class TextInput {
public:
  /// Drops a byte order mark, and converts the text if that mark says UTF-16. Throws SourceError, as do the others.
  explicit TextInput(const std::string& path);

  /// Whole lines from the start of the file, enough to judge its layout by. They are not consumed.
  std::string_view sample();
  void skip_lines(std::int64_t lines);

  /// The whole rows that fit in so many bytes, and at least one; empty at the end. A row too long to hold is cut.
  /// Like the sample, they last until the next call.
  std::string_view next_rows(std::size_t bytes, Dialect dialect);

  bool is_exhausted() const { return at_end_ && start_ == text_.size(); }

private:
  void skip(std::size_t bytes) { start_ += bytes; }
  /// The next bytes, which are fewer only at the end of the file.
  std::string_view peek(std::size_t bytes);
  void read_into(std::string& target, std::size_t bytes);
  void decode();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<void, int (*)(iconv_t)> from_utf16_{nullptr, iconv_close};
  std::string undecoded_;
  std::string text_;
  std::size_t start_ = 0;
  /// What is left of the size that a regular file had when it was opened. What is appended later is not read.
  std::optional<std::size_t> unread_;
  bool at_end_ = false;
};

/// No row may be longer, so that a quote that is never closed cannot swallow the file.
inline constexpr std::size_t longest_row = std::size_t{128} << 20;

} // namespace rql::csv
