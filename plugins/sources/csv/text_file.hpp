// A file as UTF-8 text that can be read at any offset, in pieces that end where a row does.
#pragma once

#include <cstdio>
#include <memory>

#include "splitter.hpp"

namespace rql::csv {

class TextFile {
public:
  /// Throws SourceError, as do the others.
  explicit TextFile(const std::string& path);

  /// That when the file was opened. What is appended later is not read.
  std::size_t size() const { return size_; }
  void read(std::size_t from, std::size_t to, std::string& text) const;

  /// The whole rows that fit in so many bytes, and at least one.
  void read_rows(std::size_t from, std::size_t to, std::size_t bytes, Dialect dialect, std::string& text) const;

  /// The offset below the first lines, and after any byte order mark.
  std::size_t below(std::int64_t lines) const;

private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::size_t size_ = 0;
};

} // namespace rql::csv
