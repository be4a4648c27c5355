// A file's records in order, with everything else that its rows hold reported or skipped on the way.
#pragma once

#include <cstdio>
#include <deque>
#include <utility>

#include "chunk.hpp"

namespace rql::csv {

/// Something that may happen to many rows. The user hears of the first at once, and of their number at the end.
class Tally {
public:
  /// `total` has a {} for the number.
  Tally(const SourceFile& file, std::string_view total) : file_(file), total_(total) {}

  void add(std::string_view first, const FilePosition& position) {
    if (count_++ == 0) file_.note(first, position);
  }

  void finish() {
    if (const std::int64_t count = std::exchange(count_, 0); count > 1) file_.note(format(total_, count));
  }

private:
  const SourceFile& file_;
  std::string_view total_;
  std::int64_t count_ = 0;
};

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
  RowStream(const SourceFile& file, const Settings& settings);

  /// The next records: none at the end, or while a live source has none. Whatever precedes them is reported now.
  Run peek();
  void take(std::size_t count) { nulls_ != 0 ? nulls_ -= count : next_row_ += count; }

  bool has_ended() const { return chunks_->has_ended(); }
  /// That of a live source is known once there has been a record.
  const Layout& layout() const { return chunks_->layout(); }

  /// Writes all the records to a temporary file, from which they then come last to first.
  void reverse();
  /// Deals with a bad row or value as the user has asked. Throws if that is to stop.
  void report_bad(const Event& event);

private:
  using Spool = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  bool next_chunk();
  void unspool();
  /// Tells whether the event is dealt with. If not, what was held back must come first.
  bool meet(Event& event);
  /// A live source holds back one row at most, since a failing sensor may send nothing else. Tells whether it had more.
  bool release_surplus();
  void release_held();
  void finish();

  const SourceFile& file_;
  const Settings& settings_;
  std::unique_ptr<ChunkSource> chunks_;
  Chunk chunk_;
  Spool spool_{nullptr, std::fclose};
  std::size_t spooled_rows_ = 0;
  bool has_begun_ = false;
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
