// A WAV file that becomes RF64 if it passes 4 GiB: a JUNK chunk keeps room for the chunk ds64, which has the sizes in
// 64 bits. libsndfile can do that only with an extensible header, which many programs cannot read.
#include <algorithm>
#include <cstring>

#include <rql/format.hpp>

#include "../../common/output_file.hpp"
#include "encoders.hpp"

namespace rql::sound {
namespace {

class Wav final : public Encoder {
public:
  Wav(const std::string& path, const Encoding& encoding) : file_(path), encoding_(encoding) {
    constexpr int most_channels = 1024;
    if (encoding.channels > most_channels)
      throw std::runtime_error(
          format("a WAV file may have at most {} channels, not {}", most_channels, encoding.channels));
    file_.append(wav_header(encoding, 0));
  }

  void write(std::span<const double> samples) override {
    const std::size_t size = encoding_.bits / 8;
    // Each sample is stored as four bytes, of which the next overwrites those that are too many.
    bytes_.resize(samples.size() * size + sizeof(std::int32_t));
    const std::int32_t silence = size == 1 ? 128 : 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const auto put = [&](auto value) { std::memcpy(&bytes_[i * size], &value, sizeof value); };
      encoding_.is_floating ? put(static_cast<float>(samples[i]))
                            : put(static_cast<std::int32_t>(samples[i]) + silence);
    }
    file_.append(std::string_view(bytes_).substr(0, samples.size() * size));
    data_bytes_ += samples.size() * size;
  }

  void finish() override {
    file_.append(std::string(data_bytes_ % 2, '\0'));
    file_.write(0, wav_header(encoding_, data_bytes_));
    file_.close();
  }

private:
  OutputFile file_;
  Encoding encoding_;
  std::uint64_t data_bytes_ = 0;
  std::string bytes_;
};

} // namespace

std::string wav_header(const Encoding& encoding, std::uint64_t data_bytes) {
  // All that follows the first eight bytes, with the data padded to an even size.
  const std::uint64_t riff_bytes = (encoding.is_floating ? 86 : 72) + data_bytes + data_bytes % 2;
  const bool is_rf64 = riff_bytes >= UINT32_MAX;
  const std::uint64_t frame_bytes = encoding.channels * encoding.bits / 8;
  std::string text;
  const auto words = [&](auto... each) { (append_bytes(text, static_cast<std::uint16_t>(each)), ...); };
  const auto size = [&](std::uint64_t value) { append_bytes(text, static_cast<std::uint32_t>(value)); };
  const auto chunk = [&](std::string_view name, std::uint64_t bytes) { text += name, size(bytes); };

  chunk(is_rf64 ? "RF64" : "RIFF", is_rf64 ? UINT32_MAX : riff_bytes);
  text += "WAVE";
  chunk(is_rf64 ? "ds64" : "JUNK", 28);
  for (const std::uint64_t wide : {riff_bytes, data_bytes, data_bytes / frame_bytes})
    append_bytes(text, is_rf64 ? wide : 0);
  size(0);
  chunk("fmt ", encoding.is_floating ? 18 : 16);
  words(encoding.is_floating ? 3 : 1, encoding.channels);
  size(encoding.rate);
  size(std::min<std::uint64_t>(encoding.rate * frame_bytes, UINT32_MAX));
  words(frame_bytes, encoding.bits);
  if (encoding.is_floating) {
    words(0);
    chunk("fact", 4);
    size(is_rf64 ? UINT32_MAX : data_bytes / frame_bytes);
  }
  chunk("data", is_rf64 ? UINT32_MAX : data_bytes);
  return text;
}

std::unique_ptr<Encoder> wav_encoder(const std::string& path, const Encoding& encoding) {
  return std::make_unique<Wav>(path, encoding);
}

} // namespace rql::sound
