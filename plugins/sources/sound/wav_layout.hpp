// Where a WAV file's samples lie. libsndfile decodes them, but believes a header that a crash or a pipe left
// unfinished, and reads a file that was cut off as far as it goes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace rql::sound {

struct WavLayout {
  std::int64_t start = 0;
  /// The bytes of samples that the header states, and those that the file has from `start` on.
  std::int64_t stated = 0;
  std::int64_t held = 0;
  /// Whether the samples go on to the end of the file, whatever is stated.
  bool is_unfinished = false;
  /// Whether each sample is 24 bits in 32, and whether those are the low ones, as in ALSA's S24_LE.
  bool is_24_in_32 = false;
  bool is_24_in_low_bits = false;
};

/// What sox, arecord and ffmpeg state when they write to a pipe and cannot know the size.
inline bool is_placeholder(std::int64_t bytes) {
  return (bytes >= 0x7FFF0000 && bytes <= 0x80000000) || (bytes >= 0xFFFF0000 && bytes <= 0xFFFFFFFF);
}

/// Empty unless the path is a regular file in RIFF or RF64 form, with a chunk of data.
std::optional<WavLayout> find_wav_layout(const std::string& path);

} // namespace rql::sound
