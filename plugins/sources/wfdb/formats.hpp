// WFDB's ways of packing samples into bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace rql::wfdb {

/// Every format starts a fresh byte after so many samples.
inline constexpr std::int64_t samples_in_step = 6;

inline bool is_flac(int format) { return format > 500; }

/// The bits of one sample.
int bits_of(int format);

/// The value that marks a missing sample.
std::optional<std::int32_t> missing_mark(int format);

/// Not for FLAC, as are the next two.
std::int64_t bytes_for(int format, std::int64_t samples);
std::int64_t samples_in(int format, std::int64_t bytes);

/// The number of samples must be a multiple of `samples_in_step`. Those of format 8 are still differences.
void unpack(int format, const char* bytes, std::span<std::int32_t> samples);

} // namespace rql::wfdb
