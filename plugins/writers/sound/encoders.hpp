// The two containers of sound.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace rql::sound {

struct Encoding {
  int rate;
  int channels;
  int bits;
  bool is_floating;
};

/// Every function here throws if the format or the disk refuses.
class Encoder {
public:
  virtual ~Encoder() = default;
  /// One sample of each channel in turn. Unless the encoding is floating, they are whole and fit its bits.
  virtual void write(std::span<const double> samples) = 0;
  virtual void finish() = 0;
};

/// All that comes before so many bytes of samples. Its length does not depend on their number.
std::string wav_header(const Encoding& encoding, std::uint64_t data_bytes);

std::unique_ptr<Encoder> wav_encoder(const std::string& path, const Encoding& encoding);
std::unique_ptr<Encoder> flac_encoder(const std::string& path, const Encoding& encoding);

} // namespace rql::sound
