// White space is found 64 bytes at a time, as a bit mask, so no branch depends on the length of a token.
#include "tokens.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <rql/detail/kernel.hpp>
#include <rql/limits.hpp>

namespace rql::text {
namespace {

constexpr bool is_space(char byte) { return byte == ' ' || static_cast<unsigned char>(byte - '\t') <= '\r' - '\t'; }

constexpr bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

constexpr bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

/// The start of the UTF-8 character that holds the byte at `offset`, or else the end of the text.
std::size_t character_start(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return text.size();
  for (int back = 0; back < 3 && offset > 0 && !starts_character(text[offset]); ++back) --offset;
  return offset;
}

using Bytes [[gnu::vector_size(16)]] = unsigned char;

/// The top bit of each byte.
[[gnu::always_inline]] inline std::uint64_t top_bits(auto bytes) {
#ifdef __SSE2__
  return static_cast<std::uint16_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(bytes)));
#else
  using Words [[gnu::vector_size(16)]] = std::uint64_t;
  // The product gathers the eight bits of a word in its top byte.
  const Words words = (std::bit_cast<Words>(bytes) & 0x8080808080808080) * 0x0002040810204081 >> 56;
  return words[0] | words[1] << 8;
#endif
}

/// One bit for each of 64 bytes: whether it passes a test that takes sixteen at a time.
template <class Test>
[[gnu::always_inline]] inline std::uint64_t mask_of(const char* text, Test test) {
  std::uint64_t mask = 0;
#pragma GCC unroll 4
  for (int at = 0; at < 64; at += 16) {
    Bytes bytes;
    std::memcpy(&bytes, text + at, sizeof bytes);
    mask |= top_bits(test(bytes)) << at;
  }
  return mask;
}

inline std::uint64_t token_mask(const char* text) {
  return ~mask_of(text, [](Bytes bytes) { return (bytes == ' ') | (bytes - '\t' <= '\r' - '\t'); });
}

inline std::uint64_t line_end_mask(const char* text) {
  return mask_of(text, [](Bytes bytes) { return (bytes == '\n') | (bytes == '\r'); });
}

/// Calls `visit(offset, edges)` for each 64 bytes, with a bit wherever a token starts or has just ended.
template <class Visitor>
void for_each_edge_mask(std::string_view text, Visitor visit) {
  rql::detail::at_full_speed([&] {
    std::uint64_t carry = 0;
    for (std::size_t at = 0; at <= text.size(); at += 64) {
      std::uint64_t inside = token_mask(text.data() + at);
      if (text.size() - at < 64) inside &= (std::uint64_t{1} << (text.size() - at)) - 1;
      visit(at, inside ^ (inside << 1 | carry));
      carry = inside >> 63;
    }
  });
}

std::size_t bit_count(std::uint64_t bits) { return static_cast<std::size_t>(std::popcount(bits)); }

} // namespace

char* Tokens::resize(std::size_t size) {
  if (buffer_.size() < size + 2 * margin) buffer_.resize(size + 2 * margin);
  size_ = size;
  return buffer_.data() + margin;
}

std::size_t Tokens::whole_bytes(bool last) const {
  const std::string_view all = text();
  if (last) return all.size();
  return all.rend() - std::find_if(all.rbegin(), all.rend(), table_width_ > 0 ? is_line_end : is_space);
}

bool Tokens::judge_layout(std::size_t width, bool last) {
  table_width_ = 0;
  const Extent found = split(last);
  if (found.tokens == 0) return last;
  const std::size_t values = end_of_line(0, found.tokens);
  const bool is_whole = last || values < found.tokens ||
                        std::ranges::any_of(text().substr(0, found.bytes).substr(edges_[2 * values - 1]), is_line_end);
  if (is_whole && values == width) table_width_ = width;
  return is_whole || values + (found.bytes < text().size() ? 1 : 0) > width;
}

Tokens::Extent Tokens::count(bool last) {
  if (quoted_) return split(last);
  const std::string_view whole = text().substr(0, whole_bytes(last));
  bad_lines_.clear();
  std::size_t edges = 0;
  if (table_width_ == 0) {
    for_each_edge_mask(whole, [&](std::size_t, std::uint64_t mask) { edges += bit_count(mask); });
    return {edges / 2, whole.size()};
  }

  // A table nearly always has one record on each line, and anything else is left to split(). Of several line ends in a
  // row, such as CR LF, only the first is looked at.
  const std::size_t line_edges = 2 * table_width_;
  std::size_t at_line_end = 0;
  bool is_plain = true;
  for_each_edge_mask(whole, [&](std::size_t at, std::uint64_t mask) {
    std::uint64_t ends = line_end_mask(whole.data() + at);
    if (whole.size() - at < 64) ends &= (std::uint64_t{1} << (whole.size() - at)) - 1;
    for (ends &= ~(ends << 1); ends != 0; ends &= ends - 1) {
      const std::size_t so_far = edges + bit_count(mask & (ends ^ (ends - 1)));
      is_plain &= so_far == at_line_end + line_edges || so_far == at_line_end;
      at_line_end = so_far;
    }
    edges += bit_count(mask);
  });
  return is_plain && edges == at_line_end ? Extent{edges / 2, whole.size()} : split(last);
}

Tokens::Extent Tokens::split(bool last) {
  const Extent found = quoted_ ? split_quoted(last) : split_plain(last);
  bad_lines_.clear();
  return table_width_ == 0 || (is_sound_ && !quoted_) ? found : keep_lines_apart(found, last);
}

std::size_t Tokens::end_of_line(std::size_t token, std::size_t count) const {
  const char* const all = text().data();
  for (++token; token < count; ++token)
    if (std::any_of(all + edges_[2 * token - 1], all + edges_[2 * token], is_line_end)) break;
  return token;
}

Tokens::Extent Tokens::keep_lines_apart(Extent found, bool last) {
  // The edges are copied only from the first bad line on.
  std::vector<std::uint32_t> mended;
  std::size_t token = 0;
  for (std::size_t end = 0; token < found.tokens; token = end) {
    end = end_of_line(token, found.tokens);
    if (end == found.tokens && !last &&
        std::ranges::none_of(text().substr(0, found.bytes).substr(edges_[2 * end - 1]), is_line_end)) {
      found.bytes = edges_[2 * token];
      break;
    }
    if (end - token == table_width_ || (end - token) % table_width_ == 0) {
      if (!bad_lines_.empty()) mended.insert(mended.end(), edges_.data() + 2 * token, edges_.data() + 2 * end);
      continue;
    }
    if (bad_lines_.empty()) mended.assign(edges_.data(), edges_.data() + 2 * token);
    bad_lines_.push_back({mended.size() / 2, end - token});
    for (std::size_t each = 0; each < table_width_; ++each)
      mended.insert(mended.end(), {edges_[2 * token], edges_[2 * end - 1]});
  }
  if (bad_lines_.empty()) return {token, found.bytes};
  edges_ = std::move(mended);
  return {edges_.size() / 2, found.bytes};
}

Tokens::Extent Tokens::split_plain(bool last) {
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

bool is_numeric(std::string_view line) {
  bool has_token = false;
  for (auto at = line.begin(); (at = std::find_if_not(at, line.end(), is_space)) != line.end(); has_token = true) {
    const std::string_view token(at, std::find_if(at, line.end(), is_space));
    if (token.find_first_not_of("0123456789+-.eE") != std::string_view::npos && !means_null(token)) return false;
    at += std::ssize(token);
  }
  return has_token;
}

void TextPosition::advance(std::string_view text) {
  // Whole lines are counted 64 bytes at a time. Only the last has its characters counted.
  const auto last_line = std::find_if(text.rbegin(), text.rend(), is_line_end);
  for (auto left = text.rend() - last_line; left > 64; left -= 64) {
    const std::uint64_t returns = mask_of(text.data(), [](Bytes bytes) { return bytes == '\r'; });
    const std::uint64_t feeds = mask_of(text.data(), [](Bytes bytes) { return bytes == '\n'; });
    const std::uint64_t after_returns = returns << 1 | (after_carriage_return ? 1 : 0);
    line += static_cast<std::int64_t>(bit_count(returns | (feeds & ~after_returns)));
    after_carriage_return = returns >> 63 != 0;
    text.remove_prefix(64);
  }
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

FilePosition quoted_position(std::string_view token, std::string_view text, TextPosition at) {
  constexpr std::size_t context_bytes = 100;
  const auto start = static_cast<std::size_t>(token.data() - text.data());
  const std::size_t earliest = character_start(text, start - std::min(start, context_bytes));
  const std::size_t furthest = character_start(text, start + context_bytes);
  const std::size_t first = earliest + (text.substr(earliest, start - earliest).find_last_of("\r\n") + 1);
  const std::size_t last = std::min(text.substr(0, furthest).find_first_of("\r\n", start), furthest);
  const std::string_view opening = first == 0 || is_line_end(text[first - 1]) ? "" : "...";
  const std::string_view closing = last == text.size() || is_line_end(text[last]) ? "" : "...";
  return {.line = at.line,
          .column = at.column,
          .excerpt = format("{}{}{}", opening, text.substr(first, last - first), closing),
          .mark_start = opening.size() + start - first,
          .mark_size = std::min(token.size(), last - start)};
}

std::string abridged(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  return format("{}...{}", text.substr(0, character_start(text, most / 2)),
                text.substr(character_start(text, text.size() - most / 2)));
}

std::size_t byte_order_mark(std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    throw SourceError("the file is in UTF-16, but a text source must be in UTF-8\n"
                      "save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'");
  return start.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

void check_token_size(std::size_t bytes) {
  if (std::cmp_greater(bytes, limits::record_bytes))
    throw SourceError(format("a value is longer than the limit of {} MiB\n"
                             "values are separated by white space, and a quote must be closed",
                             limits::record_bytes >> 20));
}

} // namespace rql::text
