// WAV and FLAC: a channel for each slot. As in reading, an exact field holds raw samples and a floating one -1 to 1.
#include <algorithm>
#include <cmath>

#include <rql/names.hpp>
#include <rql/writer.hpp>

#include "encoders.hpp"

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
  Sound(const ExportFile& file, ExportOutput& out)
      : file_(file), may_clip_(out.option<bool>("clip") == true), may_silence_(out.option<bool>("silence") == true) {
    if (file.is_filtered() && out.option<bool>("splice") != true)
      throw std::runtime_error("a sound file cannot hold the gaps between the records that a condition keeps\n"
                               "to let them follow one another: --with splice=true");
    const bool is_flac = lower_case(file.destination()).ends_with(".flac");
    choose_depth(is_flac, out.option<std::int64_t>("bits"));
    const sound::Encoding encoding{sampling_rate(file.interval()), static_cast<int>(file.slots().size()), bits_,
                                   is_floating_};
    encoder_ = (is_flac ? sound::flac_encoder : sound::wav_encoder)(file.path(), encoding);
  }

  void write(const RecordBatch& records, ExportOutput& /*out*/) {
    samples_.clear();
    for (std::size_t row = 0; row < records.size(); ++row)
      for (std::size_t slot = 0; slot < file_.slots().size(); ++slot) samples_.push_back(sample(records, row, slot));
    encoder_->write(samples_);
  }

  void finish(ExportOutput& out) {
    encoder_->finish();
    if (clipped_ == 0) return;
    out.warn(is_floating_ ? format("{} samples lie outside -1 to 1; the file holds them, but a player will clip them\n"
                                   "declare the source's fields as DOUBLE, or scale the signal in the query",
                                   clipped_)
                          : format("{} samples do not fit {} bits, and were clipped", clipped_, bits_));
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

  /// In the file's own scale.
  double sample(const RecordBatch& records, std::size_t row, std::size_t slot) {
    const Type type = file_.slots()[slot].shape.type;
    const double number = records.number(row, slot);
    if (records.is_null(row, slot) || std::isnan(number)) {
      if (may_silence_) return 0;
      throw std::runtime_error(format("record {} has {} in '{}', which a sound file cannot hold\n"
                                      "to write such samples as silence: --with silence=true",
                                      records.index(row), records.is_null(row, slot) ? "a NULL" : "a NaN",
                                      file_.slots()[slot].name));
    }
    const double silence = type == Type::byte && bits_ == 8 ? 128 : 0;
    const double scaled = is_exact(type) ? (number - silence) * exact_scale_ : number * full_scale_;
    // Exactly 1 is full scale, though whole samples stop one short of it.
    const double highest = is_exact(type) && !is_floating_ ? full_scale_ - 1 : full_scale_;
    if (scaled > highest || scaled < -full_scale_) {
      if (!is_floating_ && !may_clip_) refuse_sample(records.index(row), slot, number);
      ++clipped_;
    }
    return is_floating_ ? scaled : std::clamp(std::nearbyint(scaled), -full_scale_, full_scale_ - 1);
  }

  [[noreturn]] void refuse_sample(std::int64_t index, std::size_t slot, double number) const {
    const auto& [name, shape, offset] = file_.slots()[slot];
    const bool is_raw = is_exact(shape.type);
    throw std::runtime_error(
        format("record {} has {} in '{}', which {}\nscale the signal in the query, or {}\nto clip such samples: --with "
               "clip=true",
               index, number, name,
               is_raw ? format("does not fit a sample of {} bits", has_floating_ && exact_scale_ != 1 ? 16 : bits_)
                      : "lies outside -1 to 1",
               is_raw ? "ask for more bits, as in --with bits=24" : "export it as .wav without the option 'bits'"));
  }

  const ExportFile& file_;
  bool may_clip_;
  bool may_silence_;
  std::unique_ptr<sound::Encoder> encoder_;
  /// Whether any field is floating, and whether the file's samples are.
  bool has_floating_ = false;
  bool is_floating_ = false;
  int bits_ = 16;
  double full_scale_ = 1;
  double exact_scale_ = 1;
  std::vector<double> samples_;
  std::int64_t clipped_ = 0;
};

} // namespace

RQL_WRITER(
    Sound, .name = "sound", .summary = "Writes WAV and FLAC files.", .extensions = {".wav", ".flac"},
    .options = {
        rql::option<std::int64_t>("bits", "write whole samples of 8, 16, 24 or 32 bits", ""),
        rql::option<bool>("clip", "whether to clip a sample that does not fit, instead of stopping", "false"),
        rql::option<bool>("splice", "whether to close the gaps that a condition leaves, instead of stopping", "false"),
        rql::option<bool>("silence", "whether to write a NULL or a NaN as silence, instead of stopping", "false")})
