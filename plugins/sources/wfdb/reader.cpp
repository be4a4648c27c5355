// PhysioNet's WFDB records: a slot for each signal, with raw samples in whole fields and physical units in floating
// ones.
#include <algorithm>
#include <set>

#include <rql/source.hpp>

#include "signal_file.hpp"

namespace rql::wfdb {
namespace {

constexpr std::size_t longest_header = std::size_t{16} << 20;
constexpr std::size_t samples_at_once = 16384;

std::string text_of(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  std::string text;
  for (char block[4096]; in.read(block, sizeof block).gcount() > 0;)
    if (text.append(block, in.gcount()).size() > longest_header)
      throw SourceError("this is not a WFDB header: it is longer than 16 MiB");
  if (!in.eof()) throw SourceError(format("cannot read the header: {}", std::strerror(errno)));
  return text;
}

class Record {
public:
  explicit Record(const SourceFile& file) : file_(file), header_(parse_header(text_of(file.path()))) {
    for (const SourceSlot& slot : file.slots())
      if (slot.shape.type == Type::string)
        throw SourceError(format("the STRING field '{}' cannot hold samples\n"
                                 "declare it as INTEGER for raw values, or as DOUBLE for physical units",
                                 slot.name));
    open_signal_files();
    count_frames();
  }

  SourceHeader header() const {
    SourceHeader described{.slots = {}, .interval = header_.interval, .records = frames_};
    for (const Signal& signal : header_.signals) {
      const std::string label =
          signal.description.empty() ? format("signal_{}", described.slots.size()) : signal.description;
      described.slots.push_back({label, {Type::integer}});
    }
    for (const SignalFile& each : files_) described.other_files.push_back(each.path());
    return described;
  }

  std::size_t read(RecordBuffer& records) {
    const std::size_t count = std::min(
        {records.capacity(), static_cast<std::size_t>(frames_ - next_), samples_at_once / header_.signals.size() + 1});
    std::size_t slot = 0;
    for (SignalFile& each : files_) {
      const std::span<const std::int32_t> samples = each.read(next_, count);
      for (std::size_t column = 0; column < each.signals(); ++column, ++slot) {
        const Signal& signal = header_.signals[slot];
        const bool is_raw = is_whole(file_.slots()[slot].shape.type);
        const std::int32_t missing = each.missing();
        for (std::size_t row = 0; row < count; ++row) {
          const std::int32_t sample = samples[row * each.signals() + column];
          if (sample == missing) {
            records.set_null(row, slot);
          } else if (is_raw) {
            records.set(row, slot, sample);
          } else {
            records.set(row, slot, (static_cast<double>(sample) - signal.baseline) / signal.gain);
          }
        }
      }
    }
    next_ += static_cast<std::int64_t>(count);
    return count;
  }

  void seek(std::int64_t record) { next_ = record; }

private:
  void open_signal_files() {
    const std::string folder = file_.path().substr(0, file_.path().rfind('/') + 1);
    std::set<std::string_view> seen;
    for (auto first = header_.signals.begin(), last = first; first != header_.signals.end(); first = last) {
      if (!seen.insert(first->file).second)
        throw SourceError("signals that share a file must be on consecutive lines", {first->line, 1});
      // The offset may be given for the file's first signal alone.
      for (; last != header_.signals.end() && last->file == first->file; ++last)
        if (last->format != first->format || (last->offset != 0 && last->offset != first->offset))
          throw SourceError("signals that share a file must share its format and byte offset", {last->line, 1});
      files_.emplace_back(first->file.starts_with('/') ? first->file : folder + first->file, *first, last - first);
    }
  }

  void count_frames() {
    frames_ = header_.samples != 0 ? header_.samples : files_.front().frames();
    for (const SignalFile& each : files_) {
      if (header_.samples == 0 && each.frames() != frames_)
        throw SourceError(
            format("the header gives no length, and its files differ: '{}' holds {} samples of each signal, "
                   "and '{}' holds {}",
                   files_.front().path(), frames_, each.path(), each.frames()));
      if (each.frames() < frames_)
        throw SourceError(format("'{}' is cut short: the header promises {} samples of each signal, but it holds {}",
                                 each.path(), frames_, each.frames()));
    }
  }

  const SourceFile& file_;
  Header header_;
  std::vector<SignalFile> files_;
  std::int64_t frames_ = 0;
  std::int64_t next_ = 0;
};

} // namespace
} // namespace rql::wfdb

RQL_SOURCE(rql::wfdb::Record, .name = "wfdb", .summary = "Reads PhysioNet's WFDB records.", .extensions = {".hea"})
