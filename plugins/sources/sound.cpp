// WAV and FLAC files: a slot for each channel, with raw samples in whole fields and -1 to 1 in floating ones.
#include <algorithm>

#include <sndfile.h>

#include <rql/source.hpp>

namespace {

using namespace rql;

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
  explicit Sound(const SourceFile& file)
      : file_(file), sound_(sf_open(file.path().c_str(), SFM_READ, &info_), sf_close) {
    if (!sound_) throw SourceError(format("this cannot be read as sound: {}", sf_strerror(nullptr)));
    if (const std::int64_t promised = frames_in_wav_header(); promised > info_.frames)
      cut_short(promised, info_.frames);
    for (const SourceSlot& slot : file.slots())
      if (slot.shape.type == Type::string || (is_whole(slot.shape.type) && bits_of(encoding()) == 0))
        throw SourceError(format("the {} field '{}' cannot hold this file's samples\ndeclare it as {}", slot.shape.type,
                                 slot.name, natural_type()));
  }

  SourceHeader header() const {
    SourceHeader header{.slots = {}, .interval = Fraction(1, info_.samplerate), .records = frames()};
    for (int channel = 0; channel < info_.channels; ++channel)
      header.slots.push_back({channel_name(channel), {natural_type()}});
    return header;
  }

  std::size_t read(RecordBuffer& records) {
    const std::size_t channels = info_.channels;
    const std::size_t wanted = std::min(records.capacity(), samples_at_once / channels + 1);
    samples_.resize(wanted * channels);
    const std::size_t count = sf_readf_double(sound_.get(), samples_.data(), static_cast<sf_count_t>(wanted));
    if (sf_error(sound_.get()) != SF_ERR_NO_ERROR) damaged();
    if (count == 0 && next_ < frames().value_or(0)) cut_short(info_.frames, next_);
    for (std::size_t channel = 0; channel < channels; ++channel) store(records, channel, count);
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
    return info_.seekable != 0 && info_.frames != SF_COUNT_MAX ? std::optional(info_.frames) : std::nullopt;
  }

  Type natural_type() const {
    if (bits_of(encoding()) != 0) return Type::integer;
    return encoding() == SF_FORMAT_DOUBLE ? Type::float64 : Type::float32;
  }

  std::string channel_name(int channel) const {
    if (info_.channels == 1) return "sample";
    if (info_.channels == 2) return channel == 0 ? "left" : "right";
    return format("channel_{}", channel + 1);
  }

  /// libsndfile believes the size of the file instead, which would hide a download that was cut off.
  std::int64_t frames_in_wav_header() const {
    constexpr unsigned placeholders_from = 0x7FFF0000;
    const int container = info_.format & SF_FORMAT_TYPEMASK;
    if ((container != SF_FORMAT_WAV && container != SF_FORMAT_WAVEX) || bytes_of(encoding()) == 0) return 0;
    SF_CHUNK_INFO data{.id = "data", .id_size = 4, .datalen = 0, .data = nullptr};
    const SF_CHUNK_ITERATOR* const chunk = sf_get_chunk_iterator(sound_.get(), &data);
    if (chunk == nullptr || sf_get_chunk_size(chunk, &data) != SF_ERR_NO_ERROR) return 0;
    // What sox, arecord and ffmpeg write when they cannot know the size.
    const bool is_placeholder =
        (data.datalen >= placeholders_from && data.datalen <= 0x80000000) || data.datalen == 0xFFFFFFFF;
    return is_placeholder ? 0 : data.datalen / (bytes_of(encoding()) * info_.channels);
  }

  void store(RecordBuffer& records, std::size_t channel, std::size_t count) const {
    const auto sample = [&](std::size_t row) { return samples_[row * info_.channels + channel]; };
    const Type type = file_.slots()[channel].shape.type;
    if (!is_whole(type)) {
      for (std::size_t row = 0; row < count; ++row) records.set(row, channel, sample(row));
      return;
    }
    // libsndfile has divided by this power of two, so nothing was rounded.
    const double full_scale = std::ldexp(1.0, bits_of(encoding()) - 1);
    const std::int64_t silence = encoding() == SF_FORMAT_PCM_U8 && type != Type::integer ? 128 : 0;
    for (std::size_t row = 0; row < count; ++row)
      records.set(row, channel, static_cast<std::int64_t>(sample(row) * full_scale) + silence);
  }

  [[noreturn]] static void cut_short(std::int64_t promised, std::int64_t found) {
    throw SourceError(format("the file is cut short: its header promises {} frames, but it holds {}", promised, found));
  }

  [[noreturn]] void damaged() const {
    throw SourceError(format("the file is damaged or cut short near frame {}: {}", next_, sf_strerror(sound_.get())));
  }

  const SourceFile& file_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound_;
  std::vector<double> samples_;
  std::int64_t next_ = 0;
};

} // namespace

RQL_SOURCE(Sound, .name = "sound", .summary = "Reads WAV and FLAC files.", .extensions = {".wav", ".flac"})
