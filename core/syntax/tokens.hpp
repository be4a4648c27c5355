// The parser's place in the text, and the wording of its syntax errors.
#pragma once

#include <initializer_list>
#include <string>

#include "core/syntax/lexer.hpp"
#include "core/syntax/messages.hpp"
#include "core/syntax/scope.hpp"

namespace rql::syntax {

class Constants;

/// Abandons the statement, whose error has been recorded.
struct Abandoned {};

class Tokens {
public:
  /// Only statements need a scope.
  Tokens(std::string_view text, Lexer lexer, Messages& messages, Constants& constants, Scope* scope = nullptr);

  Messages& messages() const { return *messages_; }
  Constants& constants() const { return *constants_; }
  Scope& scope() const { return *scope_; }
  /// The definition that a token names, or null.
  const Signature* definition(const Token& name) const {
    return scope_ != nullptr && name.symbol == Symbol::name ? scope_->definition(text(name)) : nullptr;
  }
  /// The parameter that a token names, or null.
  Signature::Parameter* parameter(const Token& name) const {
    return scope_ != nullptr && name.symbol == Symbol::name ? scope_->parameter(text(name)) : nullptr;
  }
  /// Whether a token is a name that may stand where only a number otherwise can.
  bool names_number(const Token& name) const {
    return name.symbol == Symbol::name && scope_ != nullptr && (scope_->is_pattern || parameter(name) != nullptr);
  }
  bool has_named_numbers() const { return scope_ != nullptr && (scope_->is_pattern || scope_->open != nullptr); }
  std::string_view source() const { return text_; }
  std::string_view text(Location location) const { return text_.substr(location.offset, location.size); }
  std::string_view text(const Token& token) const { return text(token.location); }
  /// The token's text, short enough for a message.
  std::string quoted(const Token& token) const;
  std::string value_of(const Token& string) const { return lexer_.value_of(string); }

  const Token& current() const { return current_; }
  const Token& previous() const { return previous_; }
  bool at(Symbol symbol) const { return current_.symbol == symbol; }
  /// Whether the current token is a word that is a keyword only in one place, and a name elsewhere.
  bool at_word(std::string_view upper_case) const;
  /// The current symbol, or the next if this is a minus.
  Symbol after_sign() const { return at(Symbol::minus) ? ahead().next().symbol : current_.symbol; }
  /// A lexer that yields the tokens after the current one.
  Lexer ahead() const { return lexer_; }
  bool at_statement() const;
  /// From the start of `first` to the end of the last token taken.
  Location since(Location first) const { return spanning(first, previous_.location); }

  Token take();
  bool accept(Symbol symbol);
  bool accept_word(std::string_view upper_case);
  /// `wanted` completes "expected ...".
  Token expect(Symbol symbol, std::string_view wanted);
  void expect_keyword(Symbol keyword);
  Token expect_name(std::string_view wanted);

  /// Says what was wanted instead of the current token. A misspelling of one of the keywords, or a known habit, gets
  /// its own help; anything else gets `otherwise`.
  [[noreturn]] void fail(std::string_view wanted, std::initializer_list<Symbol> keywords = {},
                         Help otherwise = {}) const;
  [[noreturn]] void fail_at(Location location, std::string_view message, Help help = {}) const;

  /// The help for a keyword that stands where a name should, or none.
  Help reserved_word_help() const;

private:
  Help explain(std::initializer_list<Symbol> keywords) const;
  [[noreturn]] void fail_in_comment() const;

  std::string_view text_;
  Lexer lexer_;
  Messages* messages_;
  Constants* constants_;
  Scope* scope_;
  Token previous_;
  Token current_;
};

} // namespace rql::syntax
