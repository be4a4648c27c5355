// White space is found 64 bytes at a time, as a bit mask, so no branch depends on the length of a token.
#include "core/input/tokens.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/base/source_text.hpp"
#include "core/base/utf8.hpp"

namespace rql::input {
namespace {

constexpr bool is_space(char byte) { return byte == ' ' || static_cast<unsigned char>(byte - '\t') <= '\r' - '\t'; }

/// One bit for each of 64 bytes: whether it belongs to a token.
inline std::uint64_t token_mask(const char* text) {
  using Bytes [[gnu::vector_size(16)]] = unsigned char;
  using Words [[gnu::vector_size(16)]] = std::uint64_t;
  constexpr std::uint64_t top_bits = 0x8080808080808080;
  constexpr std::uint64_t gather = 0x0002040810204081;
  std::uint64_t spaces = 0;
#pragma GCC unroll 4
  for (int at = 0; at < 64; at += 16) {
    Bytes bytes;
    std::memcpy(&bytes, text + at, sizeof bytes);
    const auto words = std::bit_cast<Words>((bytes == ' ') | (bytes - '\t' <= '\r' - '\t')) & top_bits;
    spaces |= ((words[0] * gather) >> 56 | (words[1] * gather) >> 56 << 8) << at;
  }
  return ~spaces;
}

/// Calls `visit(offset, edges)` for each 64 bytes, with a bit wherever a token starts or has just ended.
template <class Visitor>
void for_each_edge_mask(std::string_view text, Visitor visit) {
  std::uint64_t carry = 0;
  for (std::size_t at = 0; at <= text.size(); at += 64) {
    std::uint64_t inside = token_mask(text.data() + at);
    if (text.size() - at < 64) inside &= (std::uint64_t{1} << (text.size() - at)) - 1;
    visit(at, inside ^ (inside << 1 | carry));
    carry = inside >> 63;
  }
}

/// Without an instruction for it, which x86-64 does not promise, std::popcount is a library call.
constexpr std::size_t bit_count(std::uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
}

} // namespace

char* Tokens::resize(std::size_t size) {
  if (buffer_.size() < size + 2 * margin) buffer_.resize(size + 2 * margin);
  size_ = size;
  return buffer_.data() + margin;
}

std::size_t Tokens::whole_bytes(bool last) const {
  const std::string_view all = text();
  return last ? all.size() : all.rend() - std::find_if(all.rbegin(), all.rend(), is_space);
}

Tokens::Extent Tokens::count(bool last) {
  if (quoted_) return split_quoted(last);
  const std::size_t bytes = whole_bytes(last);
  std::size_t edges = 0;
  for_each_edge_mask(text().substr(0, bytes), [&](std::size_t, std::uint64_t mask) { edges += bit_count(mask); });
  return {edges / 2, bytes};
}

Tokens::Extent Tokens::split(bool last) {
  if (quoted_) return split_quoted(last);
  const std::size_t bytes = whole_bytes(last);
  std::size_t found = 0;
  for_each_edge_mask(text().substr(0, bytes), [&](std::size_t at, std::uint64_t mask) {
    if (edges_.size() < found + 64) edges_.resize(2 * found + 64);
    std::uint32_t* edge = edges_.data() + found;
    found += bit_count(mask);
    // Eight at a time, spare ones included, makes the loop's end predictable.
    while (mask != 0) {
#pragma GCC unroll 8
      for (int spare = 0; spare < 8; ++spare, mask &= mask - 1)
        *edge++ = at + std::countr_zero(mask | std::uint64_t{1} << 63);
    }
  });
  return {found / 2, bytes};
}

Tokens::Extent Tokens::split_quoted(bool last) {
  const std::string_view all = text();
  edges_.clear();
  for (auto at = all.begin();;) {
    const auto start = std::find_if_not(at, all.end(), is_space);
    if (start == all.end()) return {edges_.size() / 2, all.size()};
    at = *start == '"' ? std::find(start + 1, all.end(), '"') : std::find_if(start, all.end(), is_space);
    if (at == all.end() && !last) return {edges_.size() / 2, static_cast<std::size_t>(start - all.begin())};
    if (at != all.end() && *start == '"') ++at;
    edges_.push_back(start - all.begin());
    edges_.push_back(at - all.begin());
  }
}

void TextPosition::advance(std::string_view text) {
  for (const char byte : text) {
    if (byte == '\r' || byte == '\n') {
      if (byte == '\r' || !after_carriage_return) ++line;
      column = 1;
    } else if (starts_character(byte)) {
      ++column;
    }
    after_carriage_return = byte == '\r';
  }
}

Place place_of(std::string_view token, std::string_view text, TextPosition start, const std::string& path) {
  const auto offset = static_cast<std::uint32_t>(token.data() - text.data());
  Place place = SourceText{path, std::string(text)}.place({offset, static_cast<std::uint32_t>(token.size())});
  start.advance(text.substr(0, offset));
  place.line = start.line;
  place.column = start.column;
  return place;
}

std::size_t byte_order_mark(std::string_view start, const std::string& path) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    throw Error(Fault::run, "the file is in UTF-16, but a text source must be in UTF-8", {path},
                {"save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'"});
  return start.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

void check_token_size(std::size_t bytes, const std::string& path) {
  if (std::cmp_greater(bytes, limits::record_bytes))
    throw Error(Fault::run, fmt::format("a value is longer than the limit of {} MiB", limits::record_bytes >> 20),
                {path}, {"values are separated by white space, and a quote must be closed"});
}

} // namespace rql::input
