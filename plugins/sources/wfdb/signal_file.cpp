#include "signal_file.hpp"

#include <algorithm>

#include "formats.hpp"

namespace rql::wfdb {

SignalFile::SignalFile(const Header& header, std::span<const Signal> signals, bool verifies_checksums)
    : signals_(signals), format_(signals[0].format),
      file_(header.beside(signals[0].file), {signals[0].line, 1, header.path}), sums_(signals.size()) {
  constexpr std::int64_t chunk_samples = 16384;
  constexpr std::int64_t largest_frame = 1 << 22;
  const Signal& first = signals[0];
  const FilePosition mention{first.line, 1, header.path};
  for (const Signal& signal : signals) {
    // The offset may be given for the file's first signal alone.
    if (signal.format != format_ || (signal.offset != 0 && signal.offset != first.offset))
      throw SourceError("signals that share a file must share its format and byte offset",
                        {signal.line, 1, header.path});
    frame_size_ += signal.per_frame;
  }
  if (frame_size_ > largest_frame)
    throw SourceError(format("a frame has more than {} samples", largest_frame), mention);
  chunk_frames_ = (chunk_samples / frame_size_ / samples_in_step + 1) * samples_in_step;
  if (is_flac(format_)) {
    open_flac(mention);
  } else if (first.offset <= file_.size()) {
    frames_ = samples_in(format_, file_.size() - first.offset) / frame_size_;
  } else {
    throw SourceError(format("the {} bytes of '{}' end before the byte offset {}", file_.size(), path(), first.offset),
                      mention);
  }
  const bool has_checksums = std::ranges::any_of(signals, [](const Signal& signal) { return signal.checksum != 0; });
  if (verifies_checksums && has_checksums && header.frames <= frames_) unverified_frames_ = header.frames;
}

void SignalFile::open_flac(const FilePosition& mention) {
  SF_INFO info{};
  flac_.reset(sf_open(path().c_str(), SFM_READ, &info));
  if (!flac_) throw SourceError(format("cannot read '{}' as FLAC: {}", path(), sf_strerror(nullptr)), mention);
  const int bits = bits_of(format_);
  const int encoding = bits == 8 ? SF_FORMAT_PCM_S8 : bits == 16 ? SF_FORMAT_PCM_16 : SF_FORMAT_PCM_24;
  const std::int64_t per_frame = signals_[0].per_frame;
  if ((info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_FLAC || (info.format & SF_FORMAT_SUBMASK) != encoding ||
      info.channels != std::ssize(signals_))
    throw SourceError(format("'{}' must be FLAC of {} bits, with a channel for each of its {} signals", path(), bits,
                             signals_.size()),
                      mention);
  if (std::ranges::count(signals_, per_frame, &Signal::per_frame) != info.channels)
    throw SourceError("signals that share a FLAC file must have equally many samples per frame", mention);
  frames_ = std::max<std::int64_t>(0, info.frames - signals_[0].offset) / per_frame;
}

std::span<const std::int32_t> SignalFile::frames_from(std::int64_t frame) {
  const std::int64_t chunk = frame / chunk_frames_;
  if (unverified_frames_ != 0 && chunk == (unverified_frames_ - 1) / 2 / chunk_frames_) verify_checksums();
  move_to(chunk);
  return std::span(samples_).subspan(frame % chunk_frames_ * frame_size_);
}

void SignalFile::move_to(std::int64_t chunk) {
  // A difference means nothing without all that came before it.
  if (format_ == 8 && chunk < chunk_) chunk_ = -1;
  while (chunk_ != chunk) load(format_ == 8 ? chunk_ + 1 : chunk);
}

void SignalFile::load(std::int64_t chunk) {
  const std::int64_t first = chunk * chunk_frames_;
  const std::int64_t count = std::min(chunk_frames_, frames_ - first);
  if (flac_) {
    decode_flac(first, count);
  } else {
    samples_.resize(chunk_frames_ * frame_size_);
    bytes_.resize(bytes_for(format_, std::ssize(samples_)));
    file_.read(signals_[0].offset + bytes_for(format_, first * frame_size_),
               std::span(bytes_).first(bytes_for(format_, count * frame_size_)));
    unpack(format_, bytes_.data(), samples_);
    samples_.resize(count * frame_size_);
  }
  chunk_ = chunk;
  if (format_ == 8) add_up_differences();
  if (first < unverified_frames_ && summed_chunks_.insert(chunk).second) add_to_sums();
}

void SignalFile::add_to_sums() {
  const std::int64_t end = std::min(chunk_frames_, unverified_frames_ - chunk_ * chunk_frames_) * frame_size_;
  std::int64_t position = 0;
  for (std::size_t signal = 0; signal < signals_.size(); ++signal) {
    std::uint32_t sum = 0;
    for (std::int64_t i = 0; i < signals_[signal].per_frame; ++i, ++position)
      for (std::int64_t at = position; at < end; at += frame_size_) sum += static_cast<std::uint32_t>(samples_[at]);
    sums_[signal] += sum;
  }
}

/// The one thread that comes to the middle of the file does this, and decodes for it the chunks that it has not seen.
/// So a look at the start of a long record does not read it all. The end would not do, as EVERY may leave up to half
/// of a file unread.
void SignalFile::verify_checksums() {
  for (std::int64_t chunk = 0; chunk * chunk_frames_ < unverified_frames_; ++chunk)
    if (!summed_chunks_.contains(chunk)) move_to(chunk);
  unverified_frames_ = 0;
  for (std::size_t signal = 0; signal < signals_.size(); ++signal)
    if (signals_[signal].checksum != 0 && signals_[signal].checksum != static_cast<std::uint16_t>(sums_[signal]))
      throw SourceError(
          format("the file is damaged: its samples do not add up to the checksum on line {} of the header\n"
                 "copy or download it again, or read it as it is: WITH (checksums = false)",
                 signals_[signal].line),
          {.file = path()});
}

void SignalFile::decode_flac(std::int64_t first, std::int64_t count) {
  const std::int64_t per_frame = signals_[0].per_frame;
  const std::int64_t start = signals_[0].offset + first * per_frame;
  samples_.resize(count * frame_size_);
  channels_.resize(samples_.size());
  if (sf_seek(flac_.get(), start, SEEK_SET) != start ||
      sf_readf_int(flac_.get(), channels_.data(), count * per_frame) != count * per_frame)
    throw SourceError(format("the file is damaged or cut short after sample {}", start), {.file = path()});
  // libsndfile gives one sample of each channel in turn, at the full scale of 32 bits.
  const std::int32_t* next = channels_.data();
  for (std::int64_t frame = 0; frame < count; ++frame)
    for (std::int64_t sample = 0; sample < per_frame; ++sample)
      for (std::int64_t signal = 0; signal < std::ssize(signals_); ++signal)
        samples_[frame * frame_size_ + signal * per_frame + sample] = *next++ >> (32 - bits_of(format_));
}

void SignalFile::add_up_differences() {
  if (chunk_ == 0) levels_.clear();
  while (levels_.size() < signals_.size()) levels_.push_back(signals_[levels_.size()].first);
  for (auto sample = samples_.begin(); sample != samples_.end();)
    for (std::size_t signal = 0; signal < signals_.size(); ++signal)
      for (std::int64_t i = 0; i < signals_[signal].per_frame; ++i, ++sample)
        *sample = levels_[signal] = static_cast<std::int32_t>(std::int64_t{levels_[signal]} + *sample);
}

} // namespace rql::wfdb
