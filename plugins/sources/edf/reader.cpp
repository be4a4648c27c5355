// EDF, EDF+ and BDF files: a slot for each signal, with raw samples in whole fields and physical units in floating
// ones. The gaps of a discontinuous recording are NULL.
#include "../../common/length.hpp"
#include "../../common/signals.hpp"
#include "annotations.hpp"

namespace rql::edf {
namespace {

/// Data records that are instants are given a duration, so that they can be placed like any others: the declared
/// interval, or else the longest that suits their times.
Header signal_header(const BinaryFile& bytes, const SourceFile& file) {
  Header header = read_header(bytes);
  if (header.signals.empty()) throw SourceError("the file holds no signal, only annotations");
  count_records(header, bytes, file);
  if (header.duration != 0) return header;
  header.has_gaps = header.has_instants = true;
  header.duration = file.interval();
  if (header.duration != 0) return header;
  std::vector<Fraction> onsets;
  for (std::int64_t record = 0; record < header.records; ++record)
    onsets.push_back(onset_of_record(bytes, header, record) - onset_of_record(bytes, header, 0));
  header.duration = common_interval(onsets);
  return header;
}

std::vector<SignalInfo> describe_signals(const Header& header) {
  std::vector<SignalInfo> all;
  for (const Signal& signal : header.signals)
    all.push_back({signal.label.empty() ? format("signal_{}", all.size()) : signal.label,
                   nearest_interval(header.duration / signal.samples),
                   signal.has_scale() ? Type::float64 : Type::integer});
  return all;
}

class Reader {
public:
  explicit Reader(const SourceFile& file)
      : file_(file), bytes_(file.path()), header_(signal_header(bytes_, file)),
        choice_(file, describe_signals(header_)), per_record_(signal(0).samples) {
    for (std::size_t slot = 0; slot < std::min(file.slots().size(), choice_.chosen().size()); ++slot)
      if (!is_whole(file.slots()[slot].shape.type) && !signal(slot).has_scale())
        throw SourceError(format("the header gives no range for the signal '{}', so it has no physical units\n"
                                 "declare '{}' as INTEGER, for its raw samples",
                                 signal(slot).label, file.slots()[slot].name));
    find_stretches();
  }

  SourceHeader header() const {
    SourceHeader described = choice_.header();
    described.records = stretches_.back().end;
    described.start = header_.start;
    if (header_.start && header_.records > 0 && !header_.annotations.empty())
      described.start = *header_.start + onset_of_record(bytes_, header_, 0);
    return described;
  }

  std::size_t read(RecordBuffer& records) {
    const auto stretch = std::ranges::upper_bound(stretches_, next_, {}, &Stretch::end);
    if (stretch == stretches_.end()) return 0;
    std::size_t count = records.capacity();
    if (next_ < stretch->start) {
      count = std::min<std::size_t>(count, stretch->start - next_);
      std::memset(records.valid(), 0, count * file_.slots().size());
    } else {
      const std::int64_t within = (next_ - stretch->start) % per_record_;
      const std::int64_t record = stretch->first_record + (next_ - stretch->start) / per_record_;
      count = std::min<std::size_t>(count, per_record_ - within);
      for (std::size_t slot = 0; slot < file_.slots().size(); ++slot)
        store(
            records, slot,
            fetch(header_.position(record, signal(slot)) + within * header_.sample_bytes, count * header_.sample_bytes),
            count);
    }
    next_ += static_cast<std::int64_t>(count);
    return count;
  }

  void seek(std::int64_t record) { next_ = record; }

private:
  /// Data records without a gap between them, and the indices of their samples.
  struct Stretch {
    std::int64_t first_record;
    std::int64_t start;
    std::int64_t end;
  };

  const Signal& signal(std::size_t slot) const { return header_.signals[choice_.chosen()[slot]]; }

  /// Reads ahead, since a data record may have only a few samples of each signal.
  const char* fetch(std::int64_t offset, std::size_t size) {
    constexpr std::int64_t ahead = 64 << 10;
    if (offset < window_start_ || offset - window_start_ + size > window_.size()) {
      window_ = bytes_.text(offset, std::max(ahead, static_cast<std::int64_t>(size)));
      window_start_ = offset;
    }
    return window_.data() + (offset - window_start_);
  }

  void store(RecordBuffer& records, std::size_t slot, const char* bytes, std::size_t count) const {
    const Signal& source = signal(slot);
    const bool is_raw = is_whole(file_.slots()[slot].shape.type);
    for (std::size_t row = 0; row < count; ++row, bytes += header_.sample_bytes) {
      const std::int32_t sample =
          header_.sample_bytes == 2 ? with_sign<16>(little_endian<2>(bytes)) : with_sign<24>(little_endian<3>(bytes));
      is_raw ? records.set(row, slot, sample) : records.set(row, slot, source.physical(sample));
    }
  }

  void find_stretches() {
    stretches_.push_back({0, 0, header_.records * per_record_});
    if (!header_.has_gaps || header_.records == 0) return;
    if (header_.annotations.empty())
      throw SourceError("the file is EDF+D, but has no annotations that give the times of its data");
    const Fraction origin = onset_of_record(bytes_, header_, 0);
    const Fraction rate = per_record_ / header_.duration;
    // A time that was rounded may put a data record one sample early.
    const std::int64_t slack = header_.has_instants ? 0 : 1;
    stretches_.back().end = per_record_;
    for (std::int64_t record = 1; record < header_.records; ++record) {
      const auto start = ((onset_of_record(bytes_, header_, record) - origin) * rate + Fraction(1, 2)).floor();
      const std::int64_t end = stretches_.back().end;
      if (start < end - slack || start > std::int64_t{1} << 60)
        throw SourceError(format("data record {} starts {}{}", record,
                                 start < end ? "before the one before it ends" : "absurdly late",
                                 header_.has_instants ? "\ndeclare the interval that 'rql declare' prints" : ""));
      if (start > end)
        stretches_.push_back({record, static_cast<std::int64_t>(start), static_cast<std::int64_t>(start)});
      stretches_.back().end += per_record_;
    }
  }

  const SourceFile& file_;
  BinaryFile bytes_;
  Header header_;
  SignalChoice choice_;
  std::int64_t per_record_;
  std::vector<Stretch> stretches_;
  std::int64_t next_ = 0;
  std::string window_;
  std::int64_t window_start_ = 0;
};

using AnyReader = SignalsOrEvents<Reader, find_annotations>;

} // namespace
} // namespace rql::edf

RQL_SOURCE(rql::edf::AnyReader, .name = "edf", .summary = "Reads EDF, EDF+ and BDF recordings.",
           .extensions = {".edf", ".bdf"},
           .options = {rql::signals_option(),
                       rql::option<bool>("annotations", "whether to read the annotations instead of the signals", ""),
                       rql::nth_option(), rql::length_option()})
