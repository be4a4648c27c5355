// The way from text to records. A file or a live source is cut into chunks of rows (chunk_source.cpp), each of which is
// parsed by itself (chunk.cpp), so several can be at once. Then the rows get their indices, in order (placement.cpp).
#pragma once

#include <memory>

#include <rql/source.hpp>

#include "sender.hpp"
#include "table.hpp"

namespace rql::csv {

/// Something to tell the user of, just before the record `row`.
struct Event {
  enum class Kind { comment, heading, footer, new_header, bad_value, bad_row, bad_times };

  Kind kind;
  std::size_t row;
  /// Lines count from the start of the chunk.
  Remark remark;
  /// Whether its row has no number, as a header or a row of units has none.
  bool is_among_words = false;
};

struct Chunk {
  /// Copies in a row of another chunk, with its stamp.
  void insert(std::size_t at, const Chunk& other, std::size_t row, const Settings& settings);

  std::string text = {};
  /// Whether no data follows, so that its blank rows are no records, and its footers no faults.
  bool is_tail = false;
  std::size_t rows = 0;
  /// These may have room for more rows. There are stamps only if the table has times.
  std::vector<char> bytes = {};
  std::vector<std::uint8_t> valid = {};
  std::vector<Stamp> stamps = {};
  std::vector<Event> events = {};
  std::int64_t lines = 0;
  std::int64_t lines_before = 0;
};

/// Fills in the rows, the events and the number of lines, reusing whatever memory the chunk already has.
Chunk parse_chunk(Chunk chunk, const Table& table, const Settings& settings);

class ChunkSource {
public:
  virtual ~ChunkSource() = default;

  /// Replaces a spent chunk with the next. Fails at the end, and while a live source has no whole line.
  virtual bool next(Chunk& chunk) = 0;
  virtual bool has_ended() const = 0;

  /// That of a live source is known once there has been a chunk.
  Table table;
};

/// Only a live source needs a sender. Throws SourceError, as do the others here.
std::unique_ptr<ChunkSource> open_chunks(const SourceFile& file, const Settings& settings, Sender* sender = nullptr);

class Records {
public:
  virtual ~Records() = default;

  /// Writes the next records, and gives their number: 0 at the end, or while a live source has none.
  virtual std::size_t read(char* bytes, std::uint8_t* valid, std::size_t capacity) = 0;

  /// The time of the first record, or of the first since a live source's clock was set.
  std::optional<Time> start;
};

std::unique_ptr<Records> place_rows(ChunkSource& chunks, const SourceFile& file, const Settings& settings);

/// The declaration that suits a file, found by reading all of it.
SourceHeader survey(const SourceFile& file, const Table& table, const Settings& settings);

} // namespace rql::csv
