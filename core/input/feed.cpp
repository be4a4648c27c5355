#include "core/input/feed.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <rql/names.hpp>

namespace rql::input {
namespace {

constexpr std::string_view line_ends = "\r\n";
/// A longer line is passed on in pieces, for its reader to judge.
constexpr std::size_t longest_held_line = std::size_t{1} << 20;

/// Whether a line holds a name as a whole word.
bool mentions(const std::string& line, const std::string& name) {
  const auto is_letter_at = [&](std::size_t at) {
    return at < line.size() && std::isalpha(static_cast<unsigned char>(line[at])) != 0;
  };
  for (std::size_t at = 0; (at = line.find(name, at)) != std::string::npos; ++at)
    if (!is_letter_at(at - 1) && !is_letter_at(at + name.size())) return true;
  return false;
}

} // namespace

Feed::Feed(File file, const host::Declaration& declaration, bool lines) : file_(std::move(file)), lines_(lines) {
  if (!is_port(file_)) return;
  raw_mode_.emplace(file_, declaration, lines);
  keep_lines_whole();
  if (!lines) return;
  // A reader that is told to pass over the first line needs no help with it.
  const host::WrittenOption* const header = declaration.find("header");
  const host::WrittenOption* const skip = declaration.find("skip");
  is_joining_ = (header == nullptr || lower_case(header->text) != "true") && (skip == nullptr || skip->text == "0");
  for (const value::Field& field : declaration.schema) names_.push_back(lower_case(field.name));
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
  for (const char c : std::span(room).first(got.value_or(0))) take(c);
  if (whole_ == 0 && held_.size() > longest_held_line) {
    if (is_joining_) held_.clear();
    whole_ = held_.size();
  }
  return got;
}

void Feed::take(char c) {
  const bool ends_line = line_ends.find(c) != std::string_view::npos;
  // A port's default mode doubles the line ends that have come before it was made raw.
  if (std::exchange(after_line_end_, ends_line) && ends_line && raw_mode_) return;
  held_ += ends_line && raw_mode_ ? '\n' : c;
  if (!ends_line) return;
  if (std::exchange(is_joining_, false)) {
    const std::string line = lower_case(held_);
    if (!std::ranges::all_of(names_, [&](const std::string& name) { return mentions(line, name); })) held_.clear();
  }
  whole_ = held_.size();
}

} // namespace rql::input
