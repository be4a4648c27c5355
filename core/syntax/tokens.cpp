#include "core/syntax/tokens.hpp"

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/base/limits.hpp"
#include "core/syntax/advice.hpp"

namespace rql::syntax {

Tokens::Tokens(std::string_view text, Lexer lexer, Messages& messages, Constants& constants, Scope* scope)
    : text_(text), lexer_(lexer), messages_(&messages), constants_(&constants), scope_(scope) {
  take();
}

std::string Tokens::quoted(const Token& token) const {
  const std::string shown = abridged(text(token), 40);
  return token.symbol == Symbol::string ? shown : fmt::format("'{}'", shown);
}

bool Tokens::at_word(std::string_view upper_case) const {
  if (!at(Symbol::name) || current_.location.size != upper_case.size()) return false;
  return text(current_) == upper_case || text(current_) == lower_case(upper_case);
}

bool Tokens::at_statement() const {
  switch (current_.symbol) {
  case Symbol::declare:
  case Symbol::select:
  case Symbol::rule:
  case Symbol::substrat:
  case Symbol::rotation: return true;
  case Symbol::storage: return ahead().next().symbol == Symbol::string;
  case Symbol::default_: return ahead().next().symbol == Symbol::volatile_;
  default: break;
  }
  if (at_word("START")) {
    const Token next = ahead().next();
    return next.symbol == Symbol::string || equal_ignoring_case(text(next), "MIDNIGHT");
  }
  if (at_word("IMPORT") || at_word("DEFINE")) {
    const Symbol next = ahead().next().symbol;
    return next == Symbol::name ||
           (at_word("IMPORT") ? next == Symbol::string : current_.starts_line && is_reserved(next));
  }
  if (!at_word("LET") && !at_word("VAR")) return false;
  Lexer lexer = ahead();
  if (lexer.next().symbol != Symbol::name) return false;
  const Symbol third = lexer.next().symbol;
  return third == Symbol::equal || third == Symbol::colon;
}

Token Tokens::take() {
  previous_ = current_;
  current_ = lexer_.next();
  if (current_.swallowed_line.size != 0)
    messages_->warning(current_.swallowed_line,
                       "this line is part of the '//' comment above, which ends in a backslash",
                       {"remove the backslash; a statement may span lines without it"});
  if (previous_.symbol == Symbol::name && previous_.location.size > limits::name_bytes)
    messages_->error(previous_.location, fmt::format("The name {} is longer than the limit of {} characters",
                                                     quoted(previous_), limits::name_bytes));
  return previous_;
}

bool Tokens::accept(Symbol symbol) {
  if (!at(symbol)) return false;
  take();
  return true;
}

bool Tokens::accept_word(std::string_view upper_case) {
  if (!at_word(upper_case)) return false;
  take();
  return true;
}

Token Tokens::expect(Symbol symbol, std::string_view wanted) {
  if (!at(symbol)) fail(wanted);
  return take();
}

void Tokens::expect_keyword(Symbol keyword) {
  if (!accept(keyword)) fail(spelling_of(keyword), {keyword});
}

Token Tokens::expect_name(std::string_view wanted) {
  if (at(Symbol::name)) return take();
  if (at(Symbol::integer) || at(Symbol::duration)) fail(wanted, {}, {"a name starts with a letter"});
  if (at(Symbol::string)) fail(wanted, {}, {"a name is written without quotes"});
  fail(wanted, {}, reserved_word_help());
}

Help Tokens::reserved_word_help() const {
  // In upper case it was more likely meant as the keyword, with something missing before it.
  if (!is_reserved(current_.symbol) || current_.starts_line) return {};
  if (text(current_) == spelling_of(current_.symbol) && current_.symbol <= Symbol::system) return {};
  return {fmt::format("{} is a reserved word, so it cannot be a name", quoted(current_))};
}

void Tokens::fail(std::string_view wanted, std::initializer_list<Symbol> keywords, Help otherwise) const {
  if (at(Symbol::unclosed_comment)) fail_in_comment();
  if (at(Symbol::unclosed_string))
    fail_at(current_.location, "this string is not closed on its line",
            {"end it with a single quote; within it, a single quote is written twice"});

  // What is missing belongs at the end of the unfinished statement, not at the start of the next one.
  if (previous_.location.size != 0 && (at(Symbol::end) || (current_.starts_line && at_statement())))
    fail_at({end_of(previous_.location), 0},
            fmt::format("expected {}, found the end of the {}", wanted, at(Symbol::end) ? "file" : "statement"),
            std::move(otherwise));

  Help help = explain(keywords);
  fail_at(current_.location, fmt::format("expected {}, found {}", wanted, quoted(current_)),
          help.empty() ? std::move(otherwise) : std::move(help));
}

/// The likeliest reason for the current token, whatever was wanted instead.
Help Tokens::explain(std::initializer_list<Symbol> keywords) const {
  if (previous_.symbol == Symbol::string && end_of(previous_.location) == current_.location.offset && at(Symbol::name))
    return {"within a string, a single quote is written twice, as in 'it''s'"};
  if (previous_.symbol == Symbol::integer || previous_.symbol == Symbol::decimal)
    if (const std::string unit = lower_case(text(current_)); unit_of_time(unit))
      return {fmt::format("a duration's unit is in lower case and joined to its number, as in {}{}",
                          abridged(text(previous_), 40), unit)};
  if (Help habit = explain_habit(current_, text_.substr(current_.location.offset)); !habit.empty()) return habit;
  return at(Symbol::name) ? suggest_keyword(text(current_), keywords) : Help();
}

void Tokens::fail_at(Location location, std::string_view message, Help help) const {
  messages_->error(location, fmt::format("Syntax error: {}", message), std::move(help));
  throw Abandoned{};
}

void Tokens::fail_in_comment() const {
  Help help = {"end it with '*/'"};
  if (text_.find("*/", end_of(current_.location)) != std::string_view::npos)
    help = {
        "comments nest, so each '/*' needs its own '*/'; one on a line that starts with '#' or '-- ' does not count"};
  fail_at(current_.location, "this comment is never closed", std::move(help));
}

} // namespace rql::syntax
