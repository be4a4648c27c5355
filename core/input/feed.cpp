#include "core/input/feed.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace rql::input {
namespace {

constexpr std::string_view line_ends = "\r\n";
/// A longer line is passed on in pieces, for its reader to judge.
constexpr std::size_t longest_held_line = std::size_t{1} << 20;

} // namespace

Feed::Feed(File file, const host::Declaration& declaration, bool lines) : file_(std::move(file)), lines_(lines) {
  if (!is_port(file_)) return;
  raw_mode_.emplace(file_, declaration, lines);
  keep_lines_whole();
  if (lines) joining_ = Joining::in_a_line;
}

std::optional<std::size_t> Feed::read(std::span<std::byte> buffer) {
  if (!whole_lines_) return file_.read_ready(buffer);
  while (given_ == whole_) {
    held_.erase(0, given_);
    given_ = whole_ = 0;
    const std::optional<std::size_t> got = gather();
    if (got == 0U) held_.clear();
    if (got.value_or(0) == 0) return got;
  }
  const std::size_t size =
      held_.copy(reinterpret_cast<char*>(buffer.data()), std::min(buffer.size(), whole_ - given_), given_);
  given_ += size;
  return size;
}

std::optional<std::size_t> Feed::gather() {
  std::array<char, 4096> room;
  const std::optional<std::size_t> got = file_.read_ready(std::as_writable_bytes(std::span(room)));
  std::string_view text(room.data(), got.value_or(0));
  const auto drop_until = [&](std::size_t found, Joining next) {
    text.remove_prefix(std::min(found, text.size()));
    if (!text.empty()) joining_ = next;
  };
  if (joining_ == Joining::in_a_line) drop_until(text.find_first_of(line_ends), Joining::between_lines);
  if (joining_ == Joining::between_lines) drop_until(text.find_first_not_of(line_ends), Joining::done);
  if (const std::size_t end = text.find_last_of(line_ends); end != std::string_view::npos)
    whole_ = held_.size() + end + 1;
  held_ += text;
  if (whole_ == 0 && held_.size() > longest_held_line) whole_ = held_.size();
  return got;
}

} // namespace rql::input
