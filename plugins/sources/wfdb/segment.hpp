// A span of a record that one header describes. A record without segments is one such span.
#pragma once

#include <map>

#include "../../common/length.hpp"
#include "signal_file.hpp"

namespace rql::wfdb {

class Segment {
public:
  /// `signals` gives each slot its signal in the header, or null. With 0 frames, the files' sizes give the length.
  /// If the files are believed, what one lacks is NULL. Throws SourceError, as does reading.
  Segment(const Header& header, const std::vector<const Signal*>& signals, std::int64_t frames, Length believed,
          bool verifies_checksums);

  std::int64_t frames() const { return frames_; }

  /// The samples by which a slot's signal is stored late.
  std::int64_t skew(std::size_t slot) const { return feeds_[slot].file != nullptr ? feeds_[slot].signal->skew : 0; }

  /// Writes one sample of a slot, by its place in the files.
  void read_stored(const SourceFile& file, std::size_t slot, std::int64_t place, std::size_t row,
                   RecordBuffer& records);

  /// Writes the samples from the segment's `first` on: at least one, and at most `most`. Those that skew has put past
  /// its end are NULL.
  std::size_t read(const SourceFile& file, std::int64_t first, std::size_t most, RecordBuffer& records);

private:
  struct Feed {
    const Signal* signal = nullptr;
    /// Null if the signal is missing.
    SignalFile* file = nullptr;
    /// Where its samples start in a frame.
    std::int64_t position = 0;
  };

  Feed open(const Header& header, const Signal& signal);
  void count_frames(Length believed);
  /// The frames from the one that stores a signal's sample to the end of their chunk; none past the segment's end.
  std::span<const std::int32_t> samples_of(const Feed& feed, std::int64_t place) const;
  void store(const SourceFile& file, std::size_t slot, std::int64_t place, std::size_t first_row, std::size_t count,
             RecordBuffer& records) const;

  /// By a file's first signal and a skew, so that each is read straight through.
  std::map<std::pair<const Signal*, std::int64_t>, SignalFile> files_;
  std::vector<Feed> feeds_;
  std::int64_t frames_;
  bool verifies_checksums_;
};

} // namespace rql::wfdb
