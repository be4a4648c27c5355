// PhysioNet's WFDB records: a slot for each signal, with raw samples in whole fields and physical units in floating
// ones.
#include <algorithm>

#include "../../common/signals.hpp"
#include "annotations.hpp"
#include "record.hpp"
#include "segment.hpp"

namespace rql::wfdb {
namespace {

std::vector<SignalInfo> describe_signals(const Record& record) {
  std::vector<SignalInfo> all;
  for (const Signal& signal : record.signals())
    all.push_back({signal.description.empty() ? format("signal_{}", all.size()) : signal.description,
                   record.interval_of(signal), Type::float64});
  return all;
}

class Reader {
public:
  explicit Reader(const SourceFile& file)
      : file_(file), record_(file.path()), choice_(file, describe_signals(record_)),
        per_frame_(record_.signals()[choice_.chosen().front()].per_frame) {
    for (std::size_t slot = 0; slot < std::min(file.slots().size(), choice_.chosen().size()); ++slot)
      if (is_whole(file.slots()[slot].shape.type) && record_.changes_scale(choice_.chosen()[slot]))
        throw SourceError(
            format("field '{}' would get raw samples, whose gain or baseline changes from segment to segment\n"
                   "declare it as DOUBLE, for physical units",
                   file.slots()[slot].name));
    if (record_.spans().empty()) return;
    const Record::Span& last = record_.spans().back();
    enter(current_, 0);
    const std::int64_t frames = record_.has_segments() ? last.first_frame + last.frames : current_.segment->frames();
    if (__builtin_mul_overflow(frames, per_frame_, &records_)) throw SourceError("the record is too long");
  }

  SourceHeader header() const {
    SourceHeader described = choice_.header();
    described.records = records_;
    described.start = record_.start();
    described.other_files = record_.other_files();
    return described;
  }

  std::size_t read(RecordBuffer& records) {
    if (next_ == records_) return 0;
    const std::int64_t first = enter(current_, next_);
    const std::int64_t left = current_.segment->frames() * per_frame_ - first;
    const std::size_t count =
        current_.segment->read(file_, first, std::min<std::size_t>(records.capacity(), left), records);
    for (std::size_t slot = 0; slot < file_.slots().size(); ++slot) {
      const std::int64_t skew = current_.segment->skew(slot);
      for (auto row = static_cast<std::size_t>(std::max<std::int64_t>(left - skew, 0)); row < count; ++row)
        read_from_later_segment(slot, next_ + static_cast<std::int64_t>(row) + skew, row, records);
    }
    next_ += static_cast<std::int64_t>(count);
    return count;
  }

  void seek(std::int64_t record) { next_ = record; }

private:
  struct OpenSegment {
    const Record::Span* span = nullptr;
    std::optional<Segment> segment;
  };

  /// Opens the segment that stores a sample of the record, and gives its place there.
  std::int64_t enter(OpenSegment& open, std::int64_t sample) {
    const Record::Span& span =
        *std::prev(std::ranges::upper_bound(record_.spans(), sample / per_frame_, {}, &Record::Span::first_frame));
    if (open.span != &span) {
      std::vector<const Signal*> signals;
      for (const std::size_t signal : choice_.chosen()) signals.push_back(record_.find(span.header, signal));
      // A segment keeps its length, so that the later ones keep their times.
      const std::int64_t frames = believed_ == Length::file && !record_.has_segments() ? 0 : span.frames;
      open.segment.emplace(span.header != nullptr ? *span.header : no_header_, signals, frames, believed_,
                           *file_.option<bool>("checksums"));
      open.span = &span;
    }
    return sample - span.first_frame * per_frame_;
  }

  /// The last samples of a skewed signal are the first that the next segment stores, if that has the same skew.
  void read_from_later_segment(std::size_t slot, std::int64_t sample, std::size_t row, RecordBuffer& records) {
    if (sample >= records_) return;
    const std::int64_t place = enter(later_, sample);
    if (later_.segment->skew(slot) == current_.segment->skew(slot))
      later_.segment->read_stored(file_, slot, place, row, records);
  }

  const SourceFile& file_;
  Record record_;
  SignalChoice choice_;
  std::int64_t per_frame_;
  Length believed_ = length_to_believe(file_);
  std::int64_t records_ = 0;
  std::int64_t next_ = 0;
  Header no_header_;
  OpenSegment current_;
  OpenSegment later_;
};

using AnyReader = SignalsOrEvents<Reader, find_annotations>;

} // namespace
} // namespace rql::wfdb

RQL_SOURCE(rql::wfdb::AnyReader, .name = "wfdb", .summary = "Reads PhysioNet's WFDB records and their annotations.",
           .extensions = {".hea", ".atr"},
           .options = {
               rql::signals_option(),
               rql::option<std::string_view>("annotations", "the extension of the annotations to read, as in 'qrs'",
                                             ""),
               rql::option<bool>("checksums", "whether the samples must add up to the header's checksums", "true"),
               rql::nth_option(), rql::length_option()})
