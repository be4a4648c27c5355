// Physical lines: which are dropped, and which are joined. The text is never rewritten, so offsets stay the file's.
#pragma once

#include <optional>
#include <string_view>

namespace rql::syntax {

constexpr bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\f' || byte == '\v'; }
constexpr bool is_line_break(char byte) { return byte == '\n' || byte == '\r'; }

class Lines {
public:
  explicit Lines(std::string_view text) : text_(text) {}

  /// A no-break space counts, since text copied from a web page is full of them.
  std::size_t skip_blanks(std::size_t at) const {
    for (; at < text_.size(); ++at) {
      if (text_.substr(at).starts_with("\u00A0")) {
        ++at;
      } else if (!is_blank(text_[at])) {
        break;
      }
    }
    return at;
  }

  bool is_at_end(std::size_t at) const { return at == text_.size() || is_line_break(text_[at]); }

  std::size_t end(std::size_t at) const {
    while (!is_at_end(at)) ++at;
    return at;
  }

  /// The start of the next physical line.
  std::size_t next(std::size_t at) const {
    at = end(at);
    return at == text_.size() ? at : at + (text_.substr(at).starts_with("\r\n") ? 2 : 1);
  }

  /// The start of the first line, from the one that starts here, that is neither blank nor a comment line.
  std::size_t first_kept(std::size_t start, bool is_continuation) const {
    while (start < text_.size() && is_dropped(skip_blanks(start), is_continuation)) start = next(start);
    return start;
  }

  /// If a backslash here ends its line, the start of the line that is joined on.
  std::optional<std::size_t> joined_at(std::size_t at) const {
    if (text_[at] != '\\' || !is_at_end(skip_blanks(at + 1))) return std::nullopt;
    return first_kept(next(at), true);
  }

private:
  bool is_dropped(std::size_t first, bool is_continuation) const {
    if (is_at_end(first) || text_[first] == '#') return true;
    return !is_continuation && text_.substr(first).starts_with("--") &&
           (is_at_end(first + 2) || skip_blanks(first + 2) != first + 2);
  }

  std::string_view text_;
};

} // namespace rql::syntax
