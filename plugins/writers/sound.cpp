// WAV and FLAC: a channel for each slot. As in reading, an exact field holds raw samples and a floating one -1 to 1.
#include <algorithm>
#include <cmath>

#include <sndfile.h>

#include <rql/names.hpp>
#include <rql/writer.hpp>

namespace {

using namespace rql;

int sampling_rate(const Fraction& interval) {
  if (interval.numerator() == 1) return static_cast<int>(interval.denominator());
  const double rate = 1 / interval.to_double();
  throw std::runtime_error(format("a sound file needs a whole number of records a second, and this stream has {}\n"
                                  "change the rate in the query, as with FROM resample(s, 1/{})",
                                  rate, std::max<long>(1, std::lround(rate))));
}

class Sound {
public:
  Sound(const ExportFile& file, ExportOutput& out) : file_(file) {
    const bool is_flac = lower_case(file.destination()).ends_with(".flac");
    choose_depth(is_flac, out.option<std::int64_t>("bits"));
    SF_INFO info{.frames = 0,
                 .samplerate = sampling_rate(file.interval()),
                 .channels = static_cast<int>(file.slots().size()),
                 .format = (is_flac ? SF_FORMAT_FLAC : SF_FORMAT_WAV) | encoding(is_flac),
                 .sections = 0,
                 .seekable = 0};
    if (sf_format_check(&info) == 0)
      throw std::runtime_error(format("a {} file cannot have {} channels", is_flac ? "FLAC" : "WAV", info.channels));
    sound_.reset(sf_open(file.path().c_str(), SFM_WRITE, &info));
    if (!sound_) fail();
    // That chunk holds the time of day, so no two files would be equal.
    sf_command(sound_.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
    sf_command(sound_.get(), SFC_SET_NORM_DOUBLE, nullptr, SF_FALSE);
    if (is_flac) sf_command(sound_.get(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
    if (!is_flac) room_ = (std::int64_t{UINT32_MAX} - 65536) / (bits_ / 8);
    if (file.is_filtered())
      out.warn("a sound file cannot hold gaps, so the records that --where keeps follow one another");
  }

  void write(const RecordBatch& records, ExportOutput& /*out*/) {
    samples_.clear();
    for (std::size_t row = 0; row < records.size(); ++row)
      for (std::size_t slot = 0; slot < file_.slots().size(); ++slot) samples_.push_back(sample(records, row, slot));
    room_ -= std::ssize(samples_);
    if (room_ < 0) throw std::runtime_error("a WAV file cannot pass 4 GiB\nexport it as .flac, or in parts");
    if (sf_write_double(sound_.get(), samples_.data(), std::ssize(samples_)) != std::ssize(samples_)) fail();
  }

  void finish(ExportOutput& out) {
    if (const int failure = sf_close(sound_.release())) throw std::runtime_error(sf_error_number(failure));
    if (silenced_ != 0)
      out.warn(format("a sound file cannot hold a NULL or a NaN, so {} of them are written as silence", silenced_));
    if (clipped_ == 0) return;
    const char* const advice = has_floating_
                                   ? "scale the signal in the query, so that it stays within -1 and 1"
                                   : "scale the signal in the query, or ask for more bits, as in --with bits=24";
    out.warn(is_floating_
                 ? format("{} samples lie outside -1 to 1; the file holds them, but a player will clip them\n{}",
                          clipped_, advice)
                 : format("{} samples do not fit {} bits, and were clipped\n{}", clipped_, bits_, advice));
  }

private:
  void choose_depth(bool is_flac, std::optional<std::int64_t> bits) {
    bool has_only_bytes = true;
    for (const auto& [name, shape, offset] : file_.slots()) {
      if (shape.type == Type::string)
        throw std::runtime_error(
            format("a sound file cannot hold the STRING field '{}'\nselect the numeric fields alone", name));
      has_floating_ |= !is_exact(shape.type);
      has_only_bytes &= shape.type == Type::byte;
    }
    if (bits && *bits != 8 && *bits != 16 && *bits != 24 && (*bits != 32 || is_flac))
      throw std::runtime_error(format("the option 'bits' must be 8, 16, 24 or, for WAV, 32, not {}", *bits));
    is_floating_ = has_floating_ && !is_flac && !bits;
    bits_ = static_cast<int>(bits.value_or(is_floating_ ? 32 : has_floating_ ? 24 : has_only_bytes ? 8 : 16));
    full_scale_ = is_floating_ ? 1 : std::ldexp(1.0, bits_ - 1);
    // Beside floating fields, whole ones are taken for samples of 16 bits.
    exact_scale_ = has_floating_ && !bits ? full_scale_ / 32768 : 1;
  }

  int encoding(bool is_flac) const {
    if (is_floating_) return SF_FORMAT_FLOAT;
    if (bits_ == 8) return is_flac ? SF_FORMAT_PCM_S8 : SF_FORMAT_PCM_U8;
    return bits_ == 16 ? SF_FORMAT_PCM_16 : bits_ == 24 ? SF_FORMAT_PCM_24 : SF_FORMAT_PCM_32;
  }

  /// In the file's own scale.
  double sample(const RecordBatch& records, std::size_t row, std::size_t slot) {
    const Type type = file_.slots()[slot].shape.type;
    const double number = records.number(row, slot);
    if (records.is_null(row, slot) || std::isnan(number)) {
      ++silenced_;
      return 0;
    }
    const double silence = type == Type::byte && bits_ == 8 ? 128 : 0;
    const double scaled = is_exact(type) ? (number - silence) * exact_scale_ : number * full_scale_;
    // Exactly 1 is full scale, though whole samples stop one short of it.
    const double highest = is_exact(type) && !is_floating_ ? full_scale_ - 1 : full_scale_;
    clipped_ += scaled > highest || scaled < -full_scale_ ? 1 : 0;
    return is_floating_ ? scaled : std::clamp(std::nearbyint(scaled), -full_scale_, full_scale_ - 1);
  }

  [[noreturn]] void fail() const {
    throw std::runtime_error(format("cannot write the sound: {}", sf_strerror(sound_.get())));
  }

  const ExportFile& file_;
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound_{nullptr, sf_close};
  /// Whether any field is floating, and whether the file's samples are.
  bool has_floating_ = false;
  bool is_floating_ = false;
  int bits_ = 16;
  double full_scale_ = 1;
  double exact_scale_ = 1;
  /// The samples that the file can still take.
  std::int64_t room_ = INT64_MAX;
  std::vector<double> samples_;
  std::int64_t silenced_ = 0;
  std::int64_t clipped_ = 0;
};

} // namespace

RQL_WRITER(Sound, .name = "sound", .summary = "Writes WAV and FLAC files.", .extensions = {".wav", ".flac"},
           .options = {rql::option<std::int64_t>("bits", "write whole samples of 8, 16, 24 or 32 bits", "")})
