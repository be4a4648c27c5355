#include "record.hpp"

#include <algorithm>
#include <set>

namespace rql::wfdb {

Record::Record(const std::string& path) : own_(read_header(path)) {
  if (!has_segments()) {
    layout_ = &own_;
    spans_.push_back({&own_, 0, own_.frames});
    return;
  }
  constexpr std::int64_t most_frames = std::int64_t{1} << 46;
  std::int64_t frames = 0;
  for (const SegmentLine& line : own_.segments) {
    const Header* const header = line.name != "~" ? &segment_header(line) : nullptr;
    if (layout_ == nullptr && header != nullptr) {
      layout_ = header;
      matches_by_name_ = line.frames == 0;
    }
    if (header != nullptr && !matches_by_name_ && header->signals.size() != signals().size())
      throw SourceError(format("this segment has {} signals, but the first has {}, and no layout segment comes before",
                               header->signals.size(), signals().size()),
                        {line.line, 1});
    if (line.frames > most_frames - frames) throw SourceError("this segment makes the record too long", {line.line, 1});
    if (line.frames != 0) spans_.push_back({header, frames, line.frames});
    frames += line.frames;
  }
  if (layout_ == nullptr) throw SourceError("no segment of the record has a header, so nothing names its signals");
  if (own_.frames > frames)
    throw SourceError(
        format("the header promises {} samples of each signal, but its segments hold {}", own_.frames, frames));
}

const Header& Record::segment_header(const SegmentLine& line) {
  if (const auto known = segments_.find(line.name); known != segments_.end()) return known->second;
  const Header& header = segments_[line.name] = read_header(own_.beside(line.name + ".hea"), {line.line, 1});
  if (!header.segments.empty()) throw SourceError("a segment cannot have segments of its own", {line.line, 1});
  if (header.interval != own_.interval && line.frames != 0)
    throw SourceError(
        format("this segment has an interval of {} s, and the record one of {} s", header.interval, own_.interval),
        {line.line, 1});
  return header;
}

const Signal* Record::find(const Header* header, std::size_t signal) const {
  if (header == nullptr) return nullptr;
  const Signal& wanted = signals()[signal];
  const Signal* found = matches_by_name_ ? nullptr : &header->signals[signal];
  if (matches_by_name_) {
    // Signals with one description match in order.
    auto earlier = std::ranges::count(signals().data(), &wanted, wanted.description, &Signal::description);
    for (const Signal& each : header->signals)
      if (each.description == wanted.description && earlier-- == 0) found = &each;
  }
  if (found != nullptr && found->per_frame != wanted.per_frame)
    throw SourceError(format("this signal has {} samples per frame here, and {} in '{}'", found->per_frame,
                             wanted.per_frame, layout_->path),
                      {found->line, 1, header->path});
  return found;
}

bool Record::changes_scale(std::size_t signal) const {
  std::set<std::pair<double, std::int32_t>> scales;
  for (const auto& [name, header] : segments_)
    if (const Signal* const found = find(&header, signal); found != nullptr && found->format != 0)
      scales.emplace(found->gain, found->baseline);
  return scales.size() > 1;
}

std::vector<std::string> Record::other_files() const {
  std::set<std::string> paths;
  const auto add_signal_files = [&](const Header& header) {
    for (const Signal& signal : header.signals)
      if (signal.format != 0) paths.insert(header.beside(signal.file));
  };
  add_signal_files(own_);
  for (const auto& [name, header] : segments_) {
    paths.insert(header.path);
    add_signal_files(header);
  }
  return {paths.begin(), paths.end()};
}

} // namespace rql::wfdb
