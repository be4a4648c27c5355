#include "core/syntax/lexer.hpp"

#include <utility>

#include <rql/detail/identifiers.hpp>

#include "core/base/utf8.hpp"

namespace rql::syntax {
namespace {

using rql::detail::continues_name;
using rql::detail::is_letter;

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

} // namespace

Lexer::Lexer(std::string_view text)
    : text_(text), lines_(text),
      at_(lines_.first_kept(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0, false)) {}

Lexer::Lexer(std::string_view text, Location span)
    : text_(text.substr(0, end_of(span))), lines_(text_), at_(span.offset) {}

Token Lexer::next() {
  Token token;
  if (!skip_layout(token)) return token;
  const std::size_t start = at_;
  token.symbol = scan();
  token.location = since(start);
  return token;
}

std::string Lexer::value_of(const Token& string) const {
  std::string value;
  for (std::size_t at = string.location.offset + 1; at + 1 < end_of(string.location);) {
    const std::optional<std::size_t> joined = lines_.joined_at(at);
    value += joined ? ' ' : text_[at];
    at = joined.value_or(at + (text_[at] == '\'' ? 2 : 1));
  }
  return value;
}

Location Lexer::since(std::size_t start) const {
  return {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(at_ - start)};
}

Location Lexer::rest_of_line(std::size_t at) const {
  return {static_cast<std::uint32_t>(at), static_cast<std::uint32_t>(lines_.end(at) - at)};
}

/// False, with the token made an error, if a comment is never closed.
bool Lexer::skip_layout(Token& token) {
  bool on_first_line = true;
  const auto move_to_line = [&](std::size_t start) {
    if (std::exchange(on_first_line, false))
      if (const std::size_t below = lines_.skip_blanks(lines_.next(at_)); byte_at(below) == '#')
        token.dropped_line = rest_of_line(below);
    at_ = start;
  };
  while ((at_ = lines_.skip_blanks(at_)) < text_.size()) {
    if (is_line_break(text_[at_])) {
      token.starts_line = true;
      move_to_line(lines_.first_kept(lines_.next(at_), false));
    } else if (const std::optional<std::size_t> joined = lines_.joined_at(at_)) {
      move_to_line(*joined);
    } else if (text_[at_] == '/' && byte_at(at_ + 1) == '/') {
      skip_line_comment(token);
    } else if (text_[at_] == '/' && byte_at(at_ + 1) == '*') {
      token.location = {static_cast<std::uint32_t>(at_), 2};
      if (skip_block_comment()) continue;
      token.symbol = Symbol::unclosed_comment;
      return false;
    } else {
      break;
    }
  }
  return true;
}

void Lexer::skip_line_comment(Token& token) {
  while (!lines_.is_at_end(at_)) {
    const std::optional<std::size_t> joined = lines_.joined_at(at_);
    at_ = joined ? lines_.skip_blanks(*joined) : at_ + 1;
    if (joined && token.swallowed_line.size == 0 && !text_.substr(at_).starts_with("//"))
      token.swallowed_line = rest_of_line(at_);
  }
}

bool Lexer::skip_block_comment() {
  std::size_t depth = 0;
  while (at_ < text_.size()) {
    const std::string_view pair = text_.substr(at_, 2);
    if (pair == "/*" || pair == "*/") {
      at_ += 2;
      depth = pair == "/*" ? depth + 1 : depth - 1;
      if (depth == 0) return true;
    } else if (is_line_break(text_[at_])) {
      at_ = lines_.first_kept(lines_.next(at_), false);
    } else {
      at_ = lines_.joined_at(at_).value_or(at_ + 1);
    }
  }
  return false;
}

void Lexer::skip_digits() {
  while (is_digit(byte_at(at_))) ++at_;
}

std::size_t Lexer::end_of_word() const {
  std::size_t end = at_;
  while (continues_name(byte_at(end))) ++end;
  return end;
}

Symbol Lexer::scan() {
  if (at_ == text_.size()) return Symbol::end;
  const char first = text_[at_];
  if (is_letter(first) || first == '_') return scan_word();
  if (is_digit(first) || (first == '.' && is_digit(byte_at(at_ + 1)))) return scan_number();
  return first == '\'' ? scan_string() : scan_sign();
}

Symbol Lexer::scan_word() {
  const std::size_t start = std::exchange(at_, end_of_word());
  const std::string_view word = text_.substr(start, at_ - start);
  if (word.front() == '_') return word.size() == 1 ? Symbol::underscore : Symbol::stray;
  return classify(word);
}

Symbol Lexer::scan_number() {
  skip_digits();
  const std::size_t whole_end = at_;
  if (byte_at(at_) == '.') {
    ++at_;
    skip_digits();
  }
  if (byte_at(at_) == 'e' || byte_at(at_) == 'E') {
    const std::size_t exponent = at_ + (byte_at(at_ + 1) == '+' || byte_at(at_ + 1) == '-' ? 2 : 1);
    if (is_digit(byte_at(exponent))) {
      at_ = exponent;
      skip_digits();
    }
  }
  if (const std::size_t end = end_of_word(); end != at_ && unit_of_time(text_.substr(at_, end - at_))) {
    at_ = end;
    return Symbol::duration;
  }
  return at_ == whole_end ? Symbol::integer : Symbol::decimal;
}

Symbol Lexer::scan_string() {
  for (++at_; !lines_.is_at_end(at_); at_ = lines_.joined_at(at_).value_or(at_ + 1)) {
    if (text_[at_] != '\'') continue;
    if (byte_at(++at_) != '\'') return Symbol::string;
  }
  return Symbol::unclosed_string;
}

Symbol Lexer::scan_sign() {
  const auto if_equal_follows = [this](Symbol longer, Symbol shorter) {
    if (byte_at(at_) != '=') return shorter;
    ++at_;
    return longer;
  };
  switch (text_[at_++]) {
  case ',': return Symbol::comma;
  case ';': return Symbol::semicolon;
  case ':': return Symbol::colon;
  case '.': return Symbol::dot;
  case '(': return Symbol::open;
  case ')': return Symbol::close;
  case '[': return Symbol::open_bracket;
  case ']': return Symbol::close_bracket;
  case '$': return Symbol::dollar;
  case '+': return Symbol::plus;
  case '-': return Symbol::minus;
  case '*': return Symbol::star;
  case '/': return Symbol::slash;
  case '^': return Symbol::caret;
  case '~': return Symbol::tilde;
  case '#': return Symbol::hash;
  case '&': return Symbol::ampersand;
  case '%': return Symbol::percent;
  case '@': return Symbol::at;
  case '?':
    if (!is_letter(byte_at(at_)) && byte_at(at_) != '$') return Symbol::stray;
    at_ = end_of_word();
    return Symbol::constant;
  case '=': return if_equal_follows(Symbol::stray, Symbol::equal);
  case '!': return if_equal_follows(Symbol::not_equal, Symbol::stray);
  case '<': return if_equal_follows(Symbol::less_equal, Symbol::less);
  case '>': return if_equal_follows(Symbol::greater_equal, Symbol::greater);
  default:
    while (!starts_character(byte_at(at_))) ++at_;
    return Symbol::stray;
  }
}

} // namespace rql::syntax
