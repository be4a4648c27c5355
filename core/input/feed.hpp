// The bytes of a live source: a FIFO, a port, another device or standard input.
#pragma once

#include "core/input/port.hpp"

namespace rql::input {

class Feed {
public:
  /// `lines` says that the bytes are lines of text. A port then gives only whole ones: the sender may be in the middle
  /// of a line when the port is opened, and when the cable is pulled.
  Feed(File file, const host::Declaration& declaration, bool lines);

  const File& file() const { return file_; }
  /// Drops a line that the writer leaves unfinished, whatever the file is.
  void keep_lines_whole() { whole_lines_ = lines_; }

  /// How many bytes were there to read, 0 at the end of the data, or nothing if more may come. Never waits.
  std::optional<std::size_t> read(std::span<std::byte> buffer);
  /// The bytes that have arrived and have not been read.
  std::size_t waiting_bytes() const { return held_.size() - given_ + file_.waiting_bytes(); }

private:
  /// Adds to the held text.
  std::optional<std::size_t> gather();
  void take(char c);

  File file_;
  std::optional<RawMode> raw_mode_;
  bool lines_;
  bool whole_lines_ = false;
  bool after_line_end_ = false;
  /// Whether a port's first line is still coming. It is dropped, unless it is a header with all these names.
  bool is_joining_ = false;
  std::vector<std::string> names_;
  /// What has been given, then whole lines, then the start of the next.
  std::string held_;
  std::size_t given_ = 0;
  std::size_t whole_ = 0;
};

} // namespace rql::input
