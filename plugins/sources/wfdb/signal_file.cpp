#include "signal_file.hpp"

#include <sys/stat.h>

namespace rql::wfdb {
namespace {

int bits_of(int format) {
  if (format == 80) return 8;
  return format == 212 ? 12 : format;
}

template <int bits>
std::int32_t with_sign(std::uint32_t raw) {
  return static_cast<std::int32_t>(raw << (32 - bits)) >> (32 - bits);
}

template <int bits>
void decode(const unsigned char* bytes, std::span<std::int32_t> samples) {
  if constexpr (bits == 12) {
    // The middle byte of three holds the high bits of both samples.
    for (std::size_t i = 0; i < samples.size(); i += 2, bytes += 3) {
      samples[i] = with_sign<12>(bytes[0] | (bytes[1] & 0x0F) << 8);
      samples[i + 1] = with_sign<12>(bytes[2] | (bytes[1] & 0xF0) << 4);
    }
  } else {
    for (std::int32_t& sample : samples) {
      std::uint32_t raw = 0;
      for (int shift = 0; shift < bits; shift += 8) raw |= std::uint32_t{*bytes++} << shift;
      sample = bits == 8 ? static_cast<std::int32_t>(raw) - 128 : with_sign<bits>(raw);
    }
  }
}

} // namespace

SignalFile::SignalFile(std::string path, const Signal& signal, std::size_t signals)
    : path_(std::move(path)), bits_(bits_of(signal.format)), offset_(signal.offset), signals_(signals) {
  const auto fail = [&](std::string_view reason) {
    throw SourceError(format("cannot read the signal file '{}': {}", path_, reason), {signal.line, 1});
  };
  struct stat status{};
  if (::stat(path_.c_str(), &status) != 0) fail(std::strerror(errno));
  if (!S_ISREG(status.st_mode)) fail("it is not a regular file");
  if (offset_ > status.st_size) fail(format("its {} bytes end before the byte offset {}", status.st_size, offset_));
  in_.open(path_, std::ios::binary);
  if (!in_) fail(std::strerror(errno));
  frames_ = (status.st_size - offset_) * 8 / bits_ / static_cast<std::int64_t>(signals_);
}

std::span<const std::int32_t> SignalFile::read(std::int64_t first, std::size_t frames) {
  // Samples are decoded in pairs, as only a pair is sure to start on a byte. The last may lack its second half.
  const std::int64_t start = first * static_cast<std::int64_t>(signals_);
  const std::size_t skipped = start % 2;
  const std::size_t count = skipped + frames * signals_;
  samples_.resize(count + count % 2);
  bytes_.resize(samples_.size() * bits_ / 8);
  in_.seekg(offset_ + start / 2 * bits_ / 4);
  if (!in_.read(reinterpret_cast<char*>(bytes_.data()), static_cast<std::streamsize>((count * bits_ + 7) / 8)))
    throw SourceError("the file could not be read to its end, or has shrunk since it was opened", {.file = path_});
  switch (bits_) {
  case 8: decode<8>(bytes_.data(), samples_); break;
  case 12: decode<12>(bytes_.data(), samples_); break;
  case 16: decode<16>(bytes_.data(), samples_); break;
  case 24: decode<24>(bytes_.data(), samples_); break;
  default: decode<32>(bytes_.data(), samples_); break;
  }
  return std::span(samples_).subspan(skipped, frames * signals_);
}

} // namespace rql::wfdb
