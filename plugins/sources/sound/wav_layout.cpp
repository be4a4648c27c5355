#include "wav_layout.hpp"

#include <algorithm>

#include "../../common/binary_file.hpp"

namespace rql::sound {
namespace {

constexpr int most_chunks = 10'000;

/// Whether the samples are followed by something else that is known: another chunk, or a tag.
bool has_trailer_at(const BinaryFile& file, std::int64_t offset) {
  const std::string next = file.text(offset, 8);
  if (next.starts_with("ID3") || next.starts_with("TAG") || next.starts_with("APETAGEX")) return true;
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  return next.size() == 8 && std::all_of(next.begin(), next.begin() + 4, is_printable) &&
         little_endian<4>(&next[4]) <= file.size() - offset - 8;
}

/// The header cannot be trusted to say at which end the 24 bits are, but the first sound shows it. If the low bytes
/// are all 0, they are padding.
bool is_in_low_bits(const BinaryFile& file, const WavLayout& layout) {
  constexpr std::int64_t piece = 64 << 10;
  const std::int64_t size = layout.is_unfinished ? layout.held : std::min(layout.held, layout.stated);
  for (std::int64_t at = 0; at < size; at += piece) {
    const std::string bytes = file.text(layout.start + at, std::min(piece, size - at));
    for (std::size_t i = 0; i + 4 <= bytes.size(); i += 4) {
      if (bytes[i + 3] != 0 && bytes[i + 3] != '\xFF') return false;
      if (bytes[i] != 0) return true;
    }
  }
  return false;
}

/// Whether a chunk "fmt " describes whole samples of 24 bits that each take 4 bytes.
bool has_24_in_32(const std::string& chunk) {
  const auto field = [&](std::size_t offset) {
    return offset + 2 <= chunk.size() ? little_endian<2>(&chunk[offset]) : 0;
  };
  const bool is_extensible = field(0) == 0xFFFE;
  return field(is_extensible ? 24 : 0) == 1 && field(12) == 4 * field(2) &&
         (field(14) == 24 || (is_extensible && field(18) == 24));
}

} // namespace

std::optional<WavLayout> find_wav_layout(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const BinaryFile file(path);
  const std::string opening = file.text(0, 36);
  const bool is_rf64 = opening.size() == 36 && opening.starts_with("RF64") && opening.substr(12, 4) == "ds64";
  if (!is_rf64 && (opening.size() < 36 || !opening.starts_with("RIFF"))) return std::nullopt;

  bool is_24_in_32 = false;
  std::int64_t at = 12;
  for (int chunks = 0; chunks < most_chunks && at + 8 <= file.size(); ++chunks) {
    const std::string head = file.text(at, 8);
    std::int64_t size = little_endian<4>(&head[4]);
    at += 8;
    if (head.starts_with("fmt ")) is_24_in_32 = has_24_in_32(file.text(at, std::min<std::int64_t>(size, 40)));
    if (!head.starts_with("data")) {
      at += size + size % 2;
      continue;
    }
    if (is_rf64) size = little_endian<4>(&opening[28]) | std::int64_t{little_endian<3>(&opening[32])} << 32;
    WavLayout layout{at, size, file.size() - at};
    const std::int64_t end = at + size + size % 2;
    const bool ends_riff = size == 0 || (!is_rf64 && std::int64_t{little_endian<4>(&opening[4])} + 8 <= end);
    const bool is_unknown = !is_rf64 && is_placeholder(size);
    layout.is_unfinished =
        layout.held < size ? is_unknown : end < file.size() && (is_unknown || ends_riff) && !has_trailer_at(file, end);
    layout.is_24_in_32 = is_24_in_32;
    layout.is_24_in_low_bits = is_24_in_32 && is_in_low_bits(file, layout);
    return layout;
  }
  return std::nullopt;
}

} // namespace rql::sound
