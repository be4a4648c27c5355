// PhysioNet's WFDB records: a slot for each signal, with raw samples in whole fields and physical units in floating
// ones.
#include <algorithm>

#include "../../common/signals.hpp"
#include "record.hpp"
#include "segment.hpp"

namespace rql::wfdb {
namespace {

std::vector<SignalInfo> describe_signals(const Record& record) {
  std::vector<SignalInfo> all;
  for (const Signal& signal : record.signals())
    all.push_back({signal.description.empty() ? format("signal_{}", all.size()) : signal.description,
                   record.interval_of(signal), record.changes_scale(all.size()) ? Type::float64 : Type::integer});
  return all;
}

class Reader {
public:
  explicit Reader(const SourceFile& file)
      : file_(file), record_(file.path()), choice_(file, describe_signals(record_)),
        per_frame_(record_.signals()[choice_.chosen().front()].per_frame) {
    for (std::size_t slot = 0; slot < std::min(file.slots().size(), choice_.chosen().size()); ++slot)
      if (is_whole(file.slots()[slot].shape.type) && record_.changes_scale(choice_.chosen()[slot]))
        file.warn(format("field '{}' gets raw samples, whose gain or baseline changes from segment to segment\n"
                         "declare it as DOUBLE, for physical units",
                         file.slots()[slot].name));
    if (record_.stretches().empty()) return;
    const Record::Stretch& last = record_.stretches().back();
    enter(record_.stretches().front());
    const std::int64_t frames = record_.has_segments() ? last.first_frame + last.frames : segment_->frames();
    if (__builtin_mul_overflow(frames, per_frame_, &records_)) throw SourceError("the record is too long");
  }

  SourceHeader header() const {
    SourceHeader described = choice_.header();
    described.records = records_;
    described.other_files = record_.other_files();
    return described;
  }

  std::size_t read(RecordBuffer& records) {
    if (next_ == records_) return 0;
    enter(*std::prev(
        std::ranges::upper_bound(record_.stretches(), next_ / per_frame_, {}, &Record::Stretch::first_frame)));
    const std::int64_t first = next_ - stretch_->first_frame * per_frame_;
    const std::size_t most = std::min<std::size_t>(records.capacity(), segment_->frames() * per_frame_ - first);
    const std::size_t count = segment_->read(file_, first, most, records);
    next_ += static_cast<std::int64_t>(count);
    return count;
  }

  void seek(std::int64_t record) { next_ = record; }

private:
  void enter(const Record::Stretch& stretch) {
    if (stretch_ == &stretch) return;
    std::vector<const Signal*> signals;
    for (const std::size_t signal : choice_.chosen()) signals.push_back(record_.find(stretch.header, signal));
    segment_.emplace(stretch.header != nullptr ? *stretch.header : no_header_, signals, stretch.frames);
    stretch_ = &stretch;
  }

  const SourceFile& file_;
  Record record_;
  SignalChoice choice_;
  std::int64_t per_frame_;
  std::int64_t records_ = 0;
  std::int64_t next_ = 0;
  Header no_header_;
  const Record::Stretch* stretch_ = nullptr;
  std::optional<Segment> segment_;
};

} // namespace
} // namespace rql::wfdb

RQL_SOURCE(rql::wfdb::Reader, .name = "wfdb", .summary = "Reads PhysioNet's WFDB records.", .extensions = {".hea"},
           .options = {rql::signals_option()})
