#include "segment.hpp"

#include <algorithm>
#include <set>

#include "formats.hpp"

namespace rql::wfdb {
namespace {

void check_files_are_together(const Header& header) {
  std::set<std::string_view> seen;
  const Signal* previous = nullptr;
  for (const Signal& signal : header.signals) {
    if (signal.format != 0 && (previous == nullptr || previous->file != signal.file) &&
        !seen.insert(signal.file).second)
      throw SourceError("signals that share a file must be on consecutive lines", {signal.line, 1, header.path});
    previous = &signal;
  }
}

} // namespace

Segment::Segment(const Header& header, const std::vector<const Signal*>& signals, std::int64_t frames, Length believed,
                 bool verifies_checksums)
    : frames_(frames), verifies_checksums_(verifies_checksums) {
  check_files_are_together(header);
  for (const Signal* signal : signals)
    feeds_.push_back(signal != nullptr && signal->format != 0 ? open(header, *signal) : Feed{});
  count_frames(believed);
}

Segment::Feed Segment::open(const Header& header, const Signal& signal) {
  const Signal* first = &signal;
  const Signal* last = &signal;
  std::int64_t position = 0;
  while (first != &header.signals.front() && first[-1].file == signal.file) position += (--first)->per_frame;
  while (last != &header.signals.back() && last[1].file == signal.file) ++last;
  if (first->format == 0)
    throw SourceError("signals that share a file must share its format", {signal.line, 1, header.path});
  return {
      &signal,
      &files_.try_emplace({first, signal.skew}, header, std::span(first, last + 1), verifies_checksums_).first->second,
      position};
}

void Segment::count_frames(Length believed) {
  const bool is_measured = frames_ == 0;
  const SignalFile* longest = nullptr;
  for (const auto& [key, file] : files_)
    if (longest == nullptr || file.frames() > longest->frames()) longest = &file;
  if (is_measured && longest != nullptr) frames_ = longest->frames();
  for (const auto& [key, file] : files_) {
    if (file.frames() >= frames_ || believed == Length::file) continue;
    throw SourceError((is_measured
                           ? format("the header gives no length, and its files differ: '{}' holds {} samples of each "
                                    "signal, and '{}' holds {}",
                                    longest->path(), frames_, file.path(), file.frames())
                           : format("'{}' is cut short: the header promises {} samples of each signal, but it holds {}",
                                    file.path(), frames_, file.frames())) +
                      "\ncopy or download it again, or read what it holds: WITH (length = 'file')");
  }
}

std::span<const std::int32_t> Segment::samples_of(const Feed& feed, std::int64_t place) const {
  if (feed.file == nullptr) return {};
  const std::int64_t frame = place / feed.signal->per_frame;
  if (frame >= std::min(frames_, feed.file->frames())) return {};
  const std::span<const std::int32_t> samples = feed.file->frames_from(frame);
  return samples.first(std::min(std::ssize(samples) / feed.file->frame_size(), frames_ - frame) *
                       feed.file->frame_size());
}

std::size_t Segment::read(const SourceFile& file, std::int64_t first, std::size_t most, RecordBuffer& records) {
  std::size_t count = most;
  for (std::size_t slot = 0; slot < feeds_.size(); ++slot) {
    const Feed& feed = feeds_[slot];
    const std::int64_t place = first + skew(slot);
    if (const auto samples = samples_of(feed, place); !samples.empty())
      count = std::min<std::size_t>(count, std::ssize(samples) / feed.file->frame_size() * feed.signal->per_frame -
                                               place % feed.signal->per_frame);
  }
  for (std::size_t slot = 0; slot < feeds_.size(); ++slot) store(file, slot, first + skew(slot), 0, count, records);
  return count;
}

void Segment::read_stored(const SourceFile& file, std::size_t slot, std::int64_t place, std::size_t row,
                          RecordBuffer& records) {
  store(file, slot, place, row, 1, records);
}

/// The samples must lie in one chunk.
void Segment::store(const SourceFile& file, std::size_t slot, std::int64_t place, std::size_t first_row,
                    std::size_t count, RecordBuffer& records) const {
  const Feed& feed = feeds_[slot];
  const std::span<const std::int32_t> samples = samples_of(feed, place);
  const std::size_t end_row = first_row + count;
  for (std::size_t row = first_row; samples.empty() && row < end_row; ++row) records.set_null(row, slot);
  if (samples.empty()) return;

  const Signal& signal = *feed.signal;
  const bool is_raw = is_whole(file.slots()[slot].shape.type);
  const std::optional<std::int32_t> missing = missing_mark(signal.format);
  const std::int64_t frame_size = feed.file->frame_size();
  const std::int64_t per_frame = signal.per_frame;
  std::int64_t start = feed.position;
  std::int64_t within = place % per_frame;
  // Nearly every field is a DOUBLE, which is stored here without the checks of `set`. These are locals, as a store
  // through a char pointer could change any member.
  const bool is_double = file.slots()[slot].shape.type == Type::float64;
  char* const values = records.bytes() + file.offset(slot);
  std::uint8_t* const valid = records.valid() + slot;
  const std::size_t record_bytes = file.record_bytes(), slots = feeds_.size();
  const double baseline = signal.baseline, gain = signal.gain;
  for (std::size_t row = first_row; row < end_row; ++row) {
    const std::int32_t sample = samples[start + within];
    if (sample == missing) {
      records.set_null(row, slot);
    } else if (is_raw) {
      records.set(row, slot, sample);
    } else if (const double value = (sample - baseline) / gain; is_double) {
      std::memcpy(values + row * record_bytes, &value, sizeof value);
      valid[row * slots] = 1;
    } else {
      records.set(row, slot, value);
    }
    if (++within < per_frame) continue;
    within = 0;
    start += frame_size;
  }
}

} // namespace rql::wfdb
