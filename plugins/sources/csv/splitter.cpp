#include "splitter.hpp"

#include <algorithm>

#include "cells.hpp"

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

/// Takes the cell that starts at `at`, and gives the place after it.
std::size_t split_cell(std::string_view text, std::size_t at, Dialect dialect, SplitRow& row) {
  if (dialect.has_quotes && at < text.size() && text[at] == '"') {
    const std::size_t closing = closing_quote(text, at);
    const std::string_view inner = text.substr(at + 1, closing - at - 1);
    if (closing != none && closes_cell(text, closing, dialect)) {
      row.cells.push_back({inner, true});
      row.lines += lines_in(inner);
      return closing + 1;
    }
    if (closing == none || end_of_line(inner, 0) < inner.size()) {
      row.has_open_quote = true;
      row.cells.push_back({text.substr(at, end_of_line(text, at) - at)});
      return at + row.cells.back().text.size();
    }
  }
  std::size_t end = at;
  // Between blanks, the # that starts a comment is no cell of its own.
  if (dialect.separator == ' ' && row.cells.empty() && text.substr(at).starts_with("# "))
    end = past_padding(text, at + 1, dialect);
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

Row::Row(const SplitRow& split, std::int64_t first_line)
    : line(first_line), last_line(first_line + split.lines - 1), starts_with_quote(split.cells[0].is_quoted) {
  for (const Cell& cell : split.cells) cells.push_back(Cell{cell.trimmed(), cell.is_quoted}.as_written());
  // "#ff0000,3" is data, and so is "#N/A".
  const std::size_t start = cells[0].find_first_not_of("# ");
  is_comment = !starts_with_quote && cells[0].starts_with('#') && !is_placeholder(cells[0]) &&
               (start != 1 || count(is_number) == 0);
  if (is_comment && start != none) cells[0].erase(0, start);
}

std::size_t Row::width() const {
  return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), [](const auto& cell) { return !cell.empty(); });
}

std::size_t Row::count(bool (*predicate)(std::string_view)) const { return std::ranges::count_if(cells, predicate); }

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
  // An odd number of quotes shows that the text may end within a cell, and then the rows must be followed.
  if (!dialect.has_quotes || text.find('"') == none || std::ranges::count(text, '"') % 2 == 0) return text.size();
  SplitRow row;
  std::size_t whole = 0;
  for (std::size_t at = 0; at < text.size() && !row.has_open_quote; whole = row.has_open_quote ? whole : at)
    at += split_row(text.substr(at), dialect, row);
  // A first row whose quote stays open for a megabyte is a bad row, which more text would not mend.
  return whole == 0 && text.size() > 1 << 20 ? length_of_lines(text, 1) : whole;
}

std::int64_t lines_in(std::string_view text) { return std::ranges::count(text, text.find('\n') != none ? '\n' : '\r'); }

std::size_t length_of_lines(std::string_view text, std::int64_t lines) {
  std::size_t length = 0;
  for (; lines > 0 && length < text.size(); --lines) length = past_line_end(text, end_of_line(text, length));
  return length;
}

} // namespace rql::csv
