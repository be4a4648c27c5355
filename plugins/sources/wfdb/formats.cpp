#include "formats.hpp"

#include "../../common/binary_file.hpp"

namespace rql::wfdb {
namespace {

/// Calls `group(bytes, samples)` for each `count` samples in `size` bytes.
template <int size, int count>
void unpack_groups(const char* bytes, std::span<std::int32_t> samples, auto group) {
  for (std::size_t i = 0; i < samples.size(); i += count, bytes += size) group(little_endian<size>(bytes), &samples[i]);
}

template <int size>
void unpack_each(const char* bytes, std::span<std::int32_t> samples, auto sample) {
  unpack_groups<size, 1>(bytes, samples, [&](std::uint32_t raw, std::int32_t* out) { *out = sample(raw); });
}

} // namespace

int bits_of(int format) {
  switch (format) {
  case 80: return 8;
  case 310:
  case 311: return 10;
  case 212: return 12;
  case 61:
  case 160: return 16;
  default: return format % 100;
  }
}

std::optional<std::int32_t> missing_mark(int format) {
  if (format == 8) return std::nullopt;
  return static_cast<std::int32_t>(-(std::int64_t{1} << (bits_of(format) - 1)));
}

std::int64_t bytes_for(int format, std::int64_t samples) {
  if (bits_of(format) != 10) return (samples * bits_of(format) + 7) / 8;
  const std::int64_t rest = samples % 3;
  return samples / 3 * 4 + (rest == 2 && format == 311 ? 3 : 2 * rest);
}

std::int64_t samples_in(int format, std::int64_t bytes) {
  if (bits_of(format) != 10) return bytes * 8 / bits_of(format);
  const std::int64_t rest = bytes % 4;
  return bytes / 4 * 3 + (rest == 3 && format == 311 ? 2 : rest / 2);
}

void unpack(int format, const char* bytes, std::span<std::int32_t> samples) {
  using Raw = std::uint32_t;
  switch (format) {
  case 8: return unpack_each<1>(bytes, samples, [](Raw raw) { return with_sign<8>(raw); });
  case 16: return unpack_each<2>(bytes, samples, [](Raw raw) { return with_sign<16>(raw); });
  case 24: return unpack_each<3>(bytes, samples, [](Raw raw) { return with_sign<24>(raw); });
  case 61: return unpack_each<2>(bytes, samples, [](Raw raw) { return with_sign<16>(raw << 8 | raw >> 8); });
  case 80: return unpack_each<1>(bytes, samples, [](Raw raw) { return with_sign<8>(raw ^ 0x80); });
  case 160: return unpack_each<2>(bytes, samples, [](Raw raw) { return with_sign<16>(raw ^ 0x8000); });
  case 212:
    // The middle byte of three holds the high bits of both samples.
    return unpack_groups<3, 2>(bytes, samples, [](Raw raw, std::int32_t* out) {
      out[0] = with_sign<12>(raw);
      out[1] = with_sign<12>(raw >> 16 | (raw & 0xF000) >> 4);
    });
  case 310:
    // Each 16-bit word holds a sample in bits 1 to 10, and half of the third sample above it.
    return unpack_groups<4, 3>(bytes, samples, [](Raw raw, std::int32_t* out) {
      out[0] = with_sign<10>(raw >> 1);
      out[1] = with_sign<10>(raw >> 17);
      out[2] = with_sign<10>((raw >> 11 & 0x1F) | raw >> 27 << 5);
    });
  case 311:
    return unpack_groups<4, 3>(bytes, samples, [](Raw raw, std::int32_t* out) {
      for (int i = 0; i < 3; ++i) out[i] = with_sign<10>(raw >> (10 * i));
    });
  default: return unpack_each<4>(bytes, samples, [](Raw raw) { return with_sign<32>(raw); });
  }
}

} // namespace rql::wfdb
