// A record's headers: its own, and those of its segments.
#pragma once

#include <map>

#include "header.hpp"

namespace rql::wfdb {

class Record {
public:
  struct Span {
    /// Null where everything is missing.
    const Header* header;
    std::int64_t first_frame;
    /// 0 only in a record without segments, if its header gives no length.
    std::int64_t frames;
  };

  /// Throws SourceError.
  explicit Record(const std::string& path);
  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;

  bool has_segments() const { return !own_.segments.empty(); }
  const std::vector<Signal>& signals() const { return layout_->signals; }
  Fraction interval_of(const Signal& signal) const { return own_.interval / signal.per_frame; }
  const std::optional<Time>& start() const { return own_.start; }
  const std::vector<Span>& spans() const { return spans_; }

  /// A span's line for one of the record's signals; null if it lacks that one.
  const Signal* find(const Header* header, std::size_t signal) const;

  /// Whether a signal's gain or baseline differs between segments, so that its raw values cannot be compared.
  bool changes_scale(std::size_t signal) const;

  std::vector<std::string> other_files() const;

private:
  const Header& segment_header(const SegmentLine& line);

  Header own_;
  std::map<std::string, Header> segments_;
  /// The header that lists every signal: the record's own, a layout segment, or else the first segment.
  const Header* layout_ = nullptr;
  bool matches_by_name_ = false;
  std::vector<Span> spans_;
};

} // namespace rql::wfdb
