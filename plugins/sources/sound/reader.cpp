// WAV and FLAC files: a slot for each channel, with raw samples in whole fields and -1 to 1 in floating ones.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include <sndfile.h>

#include <rql/names.hpp>
#include <rql/source.hpp>

#include "../../common/binary_file.hpp"
#include "../../common/length.hpp"
#include "wav_layout.hpp"

namespace rql::sound {
namespace {

/// The bits of a decoded sample; 0 if samples are not whole numbers.
int bits_of(int encoding) {
  switch (encoding) {
  case SF_FORMAT_PCM_S8:
  case SF_FORMAT_PCM_U8: return 8;
  case SF_FORMAT_PCM_16:
  case SF_FORMAT_ULAW:
  case SF_FORMAT_ALAW:
  case SF_FORMAT_IMA_ADPCM:
  case SF_FORMAT_MS_ADPCM:
  case SF_FORMAT_GSM610: return 16;
  case SF_FORMAT_PCM_24: return 24;
  case SF_FORMAT_PCM_32: return 32;
  default: return 0;
  }
}

/// The bytes that a sample takes in a WAV file; 0 if samples are compressed together.
int bytes_of(int encoding) {
  switch (encoding) {
  case SF_FORMAT_PCM_U8:
  case SF_FORMAT_ULAW:
  case SF_FORMAT_ALAW: return 1;
  case SF_FORMAT_PCM_16: return 2;
  case SF_FORMAT_PCM_24: return 3;
  case SF_FORMAT_PCM_32:
  case SF_FORMAT_FLOAT: return 4;
  case SF_FORMAT_DOUBLE: return 8;
  default: return 0;
  }
}

class Sound {
public:
  explicit Sound(const SourceFile& file) : file_(file), input_(std::fopen(file.path().c_str(), "rbe"), std::fclose) {
    if (!input_) throw SourceError(format("cannot read the file: {}", std::strerror(errno)));
    open();
    if (const std::optional<WavLayout> layout = find_wav_layout(file.path())) heed(*layout);
    for (const SourceSlot& slot : file.slots())
      if (slot.shape.type == Type::string || (is_whole(slot.shape.type) && bits_of(encoding()) == 0))
        throw SourceError(format("the {} field '{}' cannot hold this file's samples\ndeclare it as DOUBLE",
                                 slot.shape.type, slot.name));
    const std::vector<SourceSlot>& slots = file.slots();
    is_swapped_ = info_.channels == 2 && slots.size() == 2 &&
                  (lower_case(slots[0].name) == "right" || lower_case(slots[1].name) == "left");
  }

  SourceHeader header() const {
    SourceHeader header{.slots = {}, .interval = Fraction(1, info_.samplerate), .records = frames()};
    for (int channel = 0; channel < info_.channels; ++channel)
      header.slots.push_back({channel_name(channel_of(channel)), {Type::float64}});
    return header;
  }

  std::size_t read(RecordBuffer& records) {
    const std::size_t channels = info_.channels;
    const std::size_t wanted = std::min(records.capacity(), samples_at_once / channels + 1);
    samples_.assign(wanted * channels, 0);
    if (has_ended_) return 0;
    const sf_count_t frames_now = frames_before_placeholder(wanted);
    const std::size_t count = sf_readf_double(sound_.get(), samples_.data(), frames_now);
    if (is_24_in_low_bits_)
      for (double& sample : samples_)
        sample = std::ldexp(with_sign<24>(static_cast<std::int32_t>(std::ldexp(sample, 31))), -23);
    has_ended_ = sf_error(sound_.get()) != SF_ERR_NO_ERROR;
    if (has_ended_ && !may_end_early()) damaged();
    if (count == 0 && next_ < frames().value_or(0)) refuse_cut_file(info_.frames, next_, "frames");
    if (count == 0 && info_.seekable == 0 && believed_ != Length::header) refuse_more_in_pipe();
    for (std::size_t slot = 0; slot < channels; ++slot) store(records, slot, count);
    next_ += static_cast<std::int64_t>(count);
    return count;
  }

  void seek(std::int64_t record) {
    next_ = record;
    if (sf_seek(sound_.get(), record, SEEK_SET) != record) damaged();
  }

private:
  static constexpr std::size_t samples_at_once = 8192;

  int encoding() const { return info_.format & SF_FORMAT_SUBMASK; }

  /// An encoder that wrote to a pipe could not go back to fill the number in.
  std::optional<std::int64_t> frames() const {
    return info_.seekable != 0 && info_.frames != SF_COUNT_MAX && !may_end_early() ? std::optional(info_.frames)
                                                                                   : std::nullopt;
  }

  /// The length of a FLAC file that was cut shows only in decoding it.
  bool may_end_early() const {
    return believed_ == Length::file && (info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC;
  }

  int channel_of(int slot) const { return is_swapped_ ? 1 - slot : slot; }

  std::string channel_name(int channel) const {
    if (info_.channels == 1) return "sample";
    if (info_.channels == 2) return channel == 0 ? "left" : "right";
    return format("channel_{}", channel + 1);
  }

  std::int64_t frame_bytes() const { return std::int64_t{bytes_of(encoding())} * info_.channels; }

  void open() {
    sound_.reset();
    // libsndfile closes a descriptor that it cannot read, whatever it is told, so it gets one of its own.
    sound_.reset(sf_open_fd(::dup(fileno(input_.get())), SFM_READ, &info_, SF_TRUE));
    if (!sound_) refuse_to_open(sf_strerror(nullptr));
  }

  /// Names the limits of FLAC, for which the library's own words are no help.
  [[noreturn]] void refuse_to_open(const std::string& reason) const {
    std::array<char, 22> head{};
    const bool is_pipe = ::pread(fileno(input_.get()), head.data(), head.size(), 0) < 0 && errno == ESPIPE;
    if (is_pipe &&
        (lower_case(reason).find("flac") != std::string::npos || lower_case(file_.path()).ends_with(".flac")))
      throw SourceError(
          "FLAC cannot be read through a pipe or a FIFO\nname the file, or decode it to WAV with flac -dc");
    const int bits = ((head[20] & 1) << 4 | (head[21] & 0xF0) >> 4) + 1;
    if (std::string_view(head.data(), 4) == "fLaC" && bits != 8 && bits != 16 && bits != 24)
      throw SourceError(format("FLAC is read with samples of 8, 16 or 24 bits, and this file's have {}\n"
                               "decode it to WAV first, with flac -d",
                               bits));
    throw SourceError(format("this cannot be read as sound: {}", reason));
  }

  /// Reads on to the end of the input, as samples without a header.
  void open_bare(int encoding) {
    info_.format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | encoding;
    info_.frames = 0;
    is_bare_ = true;
    open();
  }

  void heed(const WavLayout& layout) {
    if (layout.stated > layout.held && !layout.is_unfinished && believed_ != Length::file)
      refuse_cut_file(layout.stated, layout.held, "bytes of samples");
    is_24_in_32_ = layout.is_24_in_32;
    is_24_in_low_bits_ = layout.is_24_in_low_bits;
    const bool goes_further = layout.is_unfinished && layout.held > layout.stated && believed_ != Length::header;
    if (!goes_further && !layout.is_24_in_32) return;
    if (frame_bytes() == 0)
      throw SourceError(
          "the file's header was never finished, and its samples are compressed\nrepair it with a sound editor");
    ::lseek(fileno(input_.get()), 0, SEEK_SET);
    open_bare(layout.is_24_in_32 ? int{SF_FORMAT_PCM_32} : encoding());
    sf_count_t start = layout.start;
    sf_command(sound_.get(), SFC_SET_RAW_START_OFFSET, &start, sizeof start);
    info_.frames = (goes_further ? layout.held : std::min(layout.held, layout.stated)) / frame_bytes();
    seek(0);
    if (goes_further && !is_placeholder(layout.stated) && believed_ != Length::file)
      file_.warn(format("the file's header was never finished, as when a recorder dies: it states {} frames, and all "
                        "{} that the file holds are read",
                        layout.stated / frame_bytes(), info_.frames));
  }

  /// A pipe may go on past the size that its header states for want of the true one.
  sf_count_t frames_before_placeholder(std::size_t wanted) {
    const auto all = static_cast<sf_count_t>(wanted);
    if (is_bare_ || info_.seekable != 0 || frame_bytes() == 0 || info_.frames > UINT32_MAX) return all;
    if (believed_ != Length::file && info_.frames != 0 && !is_placeholder(info_.frames * frame_bytes())) return all;
    if (next_ < info_.frames) return std::min(all, info_.frames - next_);
    open_bare(encoding());
    return all;
  }

  /// What follows the stated samples should be another chunk or a tag, either of which begins with letters.
  void refuse_more_in_pipe() const {
    std::array<char, 4> next{};
    if (frame_bytes() == 0 || is_bare_ || ::read(fileno(input_.get()), next.data(), next.size()) < std::ssize(next))
      return;
    // A chunk of an odd size is followed by a byte of padding.
    const std::string_view name(next.data() + next_ * frame_bytes() % 2, 2);
    if (std::ranges::all_of(name, [](unsigned char c) { return std::isalpha(c) != 0; })) return;
    throw SourceError(format("the header states {} frames, but more came through the pipe\n"
                             "to read them all: WITH (length = 'file')\n"
                             "to read only those stated: WITH (length = 'header')",
                             next_));
  }

  void store(RecordBuffer& records, std::size_t slot, std::size_t count) const {
    const int channel = channel_of(static_cast<int>(slot));
    const auto sample = [&](std::size_t row) { return samples_[row * info_.channels + channel]; };
    const Type type = file_.slots()[slot].shape.type;
    if (!is_whole(type)) {
      for (std::size_t row = 0; row < count; ++row) records.set(row, slot, sample(row));
      return;
    }
    // libsndfile has divided by this power of two, so nothing was rounded.
    const double full_scale = std::ldexp(1.0, (is_24_in_32_ ? 24 : bits_of(encoding())) - 1);
    const std::int64_t silence = encoding() == SF_FORMAT_PCM_U8 && type != Type::integer ? 128 : 0;
    for (std::size_t row = 0; row < count; ++row)
      records.set(row, slot, static_cast<std::int64_t>(sample(row) * full_scale) + silence);
  }

  [[noreturn]] void damaged() const {
    throw SourceError(format("the file is damaged or cut short near frame {}: {}\n"
                             "to read as much as can be decoded: WITH (length = 'file')",
                             next_, sf_strerror(sound_.get())));
  }

  const SourceFile& file_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> input_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound_{nullptr, sf_close};
  bool is_bare_ = false;
  /// Whether the decoder has met damage, after which its samples would be out of place.
  bool has_ended_ = false;
  Length believed_ = length_to_believe(file_);
  /// Whether the fields are declared as right and left.
  bool is_swapped_ = false;
  bool is_24_in_32_ = false;
  bool is_24_in_low_bits_ = false;
  std::vector<double> samples_;
  std::int64_t next_ = 0;
};

} // namespace
} // namespace rql::sound

RQL_SOURCE(rql::sound::Sound, .name = "sound", .summary = "Reads WAV and FLAC files.", .extensions = {".wav", ".flac"},
           .options = {rql::length_option()})
