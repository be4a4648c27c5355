#include "splitter.hpp"

#include <algorithm>

namespace rql::csv {
namespace {

constexpr auto none = std::string_view::npos;

bool ends_line(char c) { return c == '\n' || c == '\r'; }

std::size_t end_of_line(std::string_view text, std::size_t at) {
  while (at < text.size() && !ends_line(text[at])) ++at;
  return at;
}

std::size_t past_line_end(std::string_view text, std::size_t at) {
  if (at == text.size()) return at;
  // Each careless conversion to Windows line ends adds one CR.
  const std::size_t feed = text.substr(at, 5).find_first_not_of('\r');
  return at + 1 + (feed != none && text[at + feed] == '\n' ? feed : 0);
}

std::size_t past_padding(std::string_view text, std::size_t at, Dialect dialect) {
  while (at < text.size() && dialect.is_padding(text[at])) ++at;
  return at;
}

bool ends_cell(char c, Dialect dialect) {
  return c == dialect.separator || ends_line(c) || (dialect.separator == ' ' && c == '\t');
}

/// The first quote after the opening one that is not doubled.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != none && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

bool closes_cell(std::string_view text, std::size_t quote, Dialect dialect) {
  const std::size_t next = dialect.separator == ' ' ? quote + 1 : past_padding(text, quote + 1, dialect);
  return next == text.size() || ends_cell(text[next], dialect);
}

bool starts_cell(std::string_view text, std::size_t at, Dialect dialect) {
  while (at > 0 && dialect.separator != ' ' && dialect.is_padding(text[at - 1])) --at;
  return at == 0 || ends_cell(text[at - 1], dialect);
}

std::int64_t line_ends_in(std::string_view text) {
  std::int64_t count = 0;
  for (std::size_t at = end_of_line(text, 0); at < text.size(); at = end_of_line(text, past_line_end(text, at)))
    ++count;
  return count;
}

/// Takes the cell that starts at `at`, and gives the place after it.
std::size_t split_cell(std::string_view text, std::size_t at, Dialect dialect, SplitRow& row) {
  if (dialect.has_quotes && at < text.size() && text[at] == '"') {
    const std::size_t closing = closing_quote(text, at);
    const std::string_view inner = text.substr(at + 1, closing - at - 1);
    if (closing != none && closes_cell(text, closing, dialect)) {
      row.cells.push_back({inner, true});
      row.lines += line_ends_in(inner);
      return closing + 1;
    }
    if (closing == none || end_of_line(inner, 0) < inner.size()) {
      row.has_open_quote = true;
      row.cells.push_back({text.substr(at, end_of_line(text, at) - at)});
      return at + row.cells.back().text.size();
    }
  }
  std::size_t end = at;
  while (end < text.size() && !ends_cell(text[end], dialect)) ++end;
  std::string_view cell = text.substr(at, end - at);
  while (!cell.empty() && dialect.is_padding(cell.back())) cell.remove_suffix(1);
  row.cells.push_back({cell});
  return end;
}

} // namespace

std::string Cell::as_written() const {
  std::string written;
  for (std::size_t i = 0; i < text.size(); i += is_quoted && text[i] == '"' ? 2 : 1) written += text[i];
  return written;
}

std::string_view Cell::trimmed() const {
  std::string_view inner = text;
  while (inner.ends_with(' ')) inner.remove_suffix(1);
  while (inner.starts_with(' ')) inner.remove_prefix(1);
  return inner;
}

std::size_t split_row(std::string_view text, Dialect dialect, SplitRow& row) {
  row.cells.clear();
  row.lines = 1;
  row.has_open_quote = false;
  const auto is_over = [&](std::size_t at) { return at == text.size() || ends_line(text[at]); };
  std::size_t at = past_padding(text, 0, dialect);
  for (bool has_more = !is_over(at); has_more;) {
    at = past_padding(text, split_cell(text, at, dialect, row), dialect);
    has_more = !is_over(at);
    if (has_more && dialect.separator != ' ') at = past_padding(text, at + 1, dialect);
  }
  return past_line_end(text, at);
}

std::size_t whole_lines(std::string_view text) {
  if (const std::size_t feed = text.rfind('\n'); feed != none) return feed + 1;
  return text.substr(0, text.find_last_not_of('\r') + 1).rfind('\r') + 1;
}

std::size_t whole_rows(std::string_view text, Dialect dialect) {
  text = text.substr(0, whole_lines(text));
  if (!dialect.has_quotes) return text.size();
  // Goes from quote to quote, as split_cell would, and keeps the last line end that lies outside them.
  std::size_t whole = 0;
  for (std::size_t outside = 0, from = 0;;) {
    const std::size_t opening = text.find('"', from);
    if (opening == none) return text.size();
    from = opening + 1;
    if (!starts_cell(text, opening, dialect)) continue;
    if (const std::size_t end = text.substr(outside, opening - outside).find_last_of("\r\n"); end != none)
      whole = outside + end + 1;
    const std::size_t closing = closing_quote(text, opening);
    if (closing == none) return whole;
    if (closes_cell(text, closing, dialect)) {
      from = closing + 1;
    } else if (const std::size_t end = end_of_line(text.substr(0, closing), opening); end < closing) {
      from = end;
    }
    outside = from;
  }
}

std::size_t length_of_lines(std::string_view text, std::int64_t lines) {
  std::size_t length = 0;
  for (; lines > 0 && length < text.size(); --lines) length = past_line_end(text, end_of_line(text, length));
  return length;
}

} // namespace rql::csv
