// A file's records in order, with everything else that its rows hold reported or skipped on the way.
#pragma once

#include <deque>

#include "chunk_source.hpp"
#include "tally.hpp"

namespace rql::csv {

/// Consecutive records.
struct Run {
  std::size_t count = 0;
  /// Null if the records are all NULL.
  const char* bytes = nullptr;
  const std::uint8_t* valid = nullptr;
  /// Null if they have no times. Their lines count from `lines_before`.
  const Stamp* stamps = nullptr;
  std::int64_t lines_before = 0;
};

class RowStream {
public:
  RowStream(const SourceFile& file, const Settings& settings, std::unique_ptr<ChunkSource> chunks);

  /// The next records: none at the end, or while a live source has none. Whatever precedes them is reported now.
  Run peek();
  void take(std::size_t count) { nulls_ != 0 ? nulls_ -= count : next_row_ += count; }

  bool has_ended() const { return chunks_->has_ended(); }
  /// Known once there has been a record.
  const Layout& layout() const { return chunks_->layout(); }

  /// Leaves out a row that is bad in itself or for where it stands.
  void skip_bad_row(std::string_view fault, const FilePosition& position);

private:
  bool next_chunk();
  /// Tells whether the event is dealt with. If not, what was held back must come first.
  bool meet(Event& event);
  /// A live source holds back one row at most, since a failing sensor may send nothing else. Tells whether it had more.
  bool release_surplus();
  void release_held();
  void report_bad(const Event& event);
  void finish();

  const SourceFile& file_;
  const Settings& settings_;
  std::unique_ptr<ChunkSource> chunks_;
  Chunk chunk_;
  std::optional<std::int64_t> lines_before_chunk_;
  std::size_t next_row_ = 0;
  std::size_t next_event_ = 0;
  /// Blank rows and footers, held back until it is known that something else follows.
  std::deque<Event> held_;
  /// Records of NULLs that are due.
  std::size_t nulls_ = 0;
  Tally comments_;
  Tally headings_;
  Tally skipped_;
  Tally nulled_;
};

} // namespace rql::csv
