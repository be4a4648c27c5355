#include "sender.hpp"

#include <algorithm>
#include <utility>

#include <rql/names.hpp>

namespace rql::csv {
namespace {

/// A line that is longer is no header, and is passed on before it is whole.
constexpr std::size_t longest_header = std::size_t{4} << 20;

/// Whether the cells of a line name every field, and none of them is a number.
bool names_fields(std::string_view line, const Settings& settings) {
  constexpr std::string_view padding = " \t\r\n\"";
  const std::string_view separators = line.find_first_of(",;\t|") != std::string_view::npos ? ",;\t|" : " ";
  std::vector<std::string> cells;
  for (std::size_t at = 0; (at = line.find_first_not_of(padding, at)) != std::string_view::npos; ++at) {
    if (line[at] == '-' || (line[at] >= '0' && line[at] <= '9')) return false;
    const std::size_t end = std::min(line.find_first_of(separators, at), line.size());
    const std::string_view cell = line.substr(at, end - at);
    cells.push_back(lower_case(cell.substr(0, cell.find_last_not_of(padding) + 1)));
    at = end;
  }
  const std::vector<std::string> names = field_names(cells);
  return std::ranges::all_of(settings.names,
                             [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
}

} // namespace

Sender::Sender(const SourceFile& file, const Settings& settings, const Sender* earlier)
    : file_(file), settings_(settings), heeds_header_(settings.has_header != false && settings.skipped_lines == 0),
      stated_lines_(settings.skipped_lines +
                    (settings.has_header == true ? 1 + settings.rows_of_units.value_or(0) : 0)) {
  // Among words alone a row may spell the header, but a port's sender can start again without a break to show it.
  const auto is_text = [](const SourceSlot& slot) { return slot.shape.type == Type::string; };
  may_change_ = heeds_header_ && (settings.is_port || !std::ranges::all_of(settings.slots, is_text));
  if (earlier == nullptr || earlier->header_.empty()) return;
  heading_ = earlier->heading_;
  header_ = earlier->header_;
}

std::optional<std::size_t> Sender::receive(std::span<char> room) {
  while (passed_.empty() && !has_new_header_) {
    const std::optional<std::size_t> size = file_.receive(room);
    if (!size || (*size == 0 && received_.empty())) return size;
    const std::string_view news(room.data(), *size);
    received_ += news;
    if (news.find('\n') != news.npos || news.find('\r') != news.npos) take_lines();
    if (!has_new_header_ && (news.empty() || received_.size() > longest_header)) {
      take_line("", received_);
      received_.clear();
    }
  }
  const std::size_t size = passed_.copy(room.data(), room.size());
  passed_.erase(0, size);
  return size;
}

void Sender::take_lines() {
  std::string_view rest = received_;
  for (;;) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    line = line.substr(0, line.find('\r'));
    if (line.size() == rest.size()) break;
    const std::size_t size = line.size() + (rest.substr(line.size()).starts_with("\r\n") ? 2 : 1);
    has_new_header_ = !take_line(line, rest.substr(0, size));
    if (has_new_header_) break;
    rest.remove_prefix(size);
  }
  received_.erase(0, received_.size() - rest.size());
}

bool Sender::take_line(std::string_view line, std::string_view whole) {
  const bool is_header =
      (may_change_ || (lines_ <= stated_lines_ && settings_.has_header != false)) && names_fields(line, settings_);
  if (lines_ == 0 && is_header) heading_.clear();
  if (lines_ == 0 && !heading_.empty()) {
    passed_ = heading_;
    lines_ = std::ranges::count(heading_, '\n');
  }
  if (is_header && may_change_ && lines_ > 0) return line == header_;
  if (is_header && heeds_header_ && lines_ == 0) header_ = line;
  if (lines_ < stated_lines_ || (is_header && (lines_ == 0 || !heeds_header_))) heading_.append(line).push_back('\n');
  passed_ += whole;
  ++lines_;
  return true;
}

} // namespace rql::csv
