// Cuts text into tokens. A lexer reports nothing and owns nothing, so a copy of it is a way to look ahead.
#pragma once

#include <string>

#include "core/syntax/lines.hpp"
#include "core/syntax/token.hpp"

namespace rql::syntax {

class Lexer {
public:
  /// Reads a whole file.
  explicit Lexer(std::string_view text);
  /// Reads one span of a file, which does not start a line.
  Lexer(std::string_view text, Location span);

  Token next();

  /// The text that a string token stands for.
  std::string value_of(const Token& string) const;

private:
  char byte_at(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  Location since(std::size_t start) const;
  Location rest_of_line(std::size_t at) const;

  bool skip_layout(Token& token);
  void skip_line_comment(Token& token);
  bool skip_block_comment();
  void skip_digits();
  std::size_t end_of_word() const;

  Symbol scan();
  Symbol scan_word();
  Symbol scan_number();
  Symbol scan_string();
  Symbol scan_sign();

  std::string_view text_;
  Lines lines_;
  std::size_t at_ = 0;
};

} // namespace rql::syntax
