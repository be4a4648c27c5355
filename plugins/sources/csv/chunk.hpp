// Some rows of text as records. Chunks know nothing of each other, so several can be parsed at once.
#pragma once

#include <memory>

#include "layout.hpp"

namespace rql::csv {

/// Something other than a good record, which the reader meets just before the record `row`.
struct Event {
  enum class Kind {
    blank_rows, ///< So many records of NULLs, unless nothing else follows them in the file.
    footer,     ///< A bad row, unless nothing else follows it in the file.
    comment,
    heading,
    bad_row,   ///< It gave no record.
    bad_value, ///< It is NULL in the next record.
    failure,
  };

  Kind kind;
  std::size_t row;
  std::size_t count = 0;
  std::string message = {};
  /// Lines count from the start of the chunk.
  FilePosition position = {};
  /// Whether its row has no number, as a row of units has none.
  bool is_among_words = false;
};

struct Chunk {
  std::string text;
  std::size_t rows = 0;
  std::vector<char> bytes;
  std::vector<std::uint8_t> valid;
  /// One for each row, if there is a column of times.
  std::vector<Stamp> stamps;
  std::vector<Event> events;
  std::int64_t lines = 0;
  /// The lines of the source above it, which its ChunkSource counts.
  std::int64_t lines_before = 0;
};

/// Fills in all but the text, reusing whatever memory the chunk already has.
Chunk parse_chunk(Chunk chunk, const Layout& layout, const Settings& settings);

/// Where chunks come from: a file that is parsed ahead on other threads, or a live source that is parsed as it comes.
class ChunkSource {
public:
  virtual ~ChunkSource() = default;

  /// Replaces a spent chunk with the next. Fails at the end, and while a live source has no whole line.
  virtual bool next(Chunk& chunk) = 0;
  virtual bool has_ended() const = 0;

  /// That of a live source is known once there has been a chunk. Its lines count from the start of the file.
  virtual const Layout& layout() const = 0;
};

/// Throws SourceError.
std::unique_ptr<ChunkSource> open_chunks(const SourceFile& file, const Settings& settings);

} // namespace rql::csv
