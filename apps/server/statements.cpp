#include "apps/server/statements.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "apps/server/ipc/limits.hpp"
#include "apps/server/socket_server.hpp"
#include "core/syntax/lexer.hpp"
#include "core/syntax/parser.hpp"

namespace rql::server {
namespace {

using syntax::Symbol;
using syntax::Token;

std::string_view spelling(std::string_view text, const Token& token) {
  return text.substr(token.location.offset, token.location.size);
}

/// The keyword of a statement that is neither DECLARE, SELECT nor RULE, if one starts here. LET and VAR are not
/// reserved, and STORAGE and DEFAULT also occur within a SELECT.
std::string_view directive_at(std::string_view text, const Token& token, syntax::Lexer ahead) {
  switch (token.symbol) {
  case Symbol::substrat:
  case Symbol::rotation: return spelling_of(token.symbol);
  case Symbol::storage: return ahead.next().symbol == Symbol::string ? "STORAGE" : "";
  case Symbol::default_: return ahead.next().symbol == Symbol::volatile_ ? "DEFAULT VOLATILE" : "";
  default: break;
  }
  if (syntax::equal_ignoring_case(spelling(text, token), "START")) {
    const Token next = ahead.next();
    return next.symbol == Symbol::string || syntax::equal_ignoring_case(spelling(text, next), "MIDNIGHT") ? "START"
                                                                                                          : "";
  }
  for (const std::string_view word : {"LET", "VAR"})
    if (syntax::equal_ignoring_case(spelling(text, token), word) && ahead.next().symbol == Symbol::name &&
        (ahead.next().symbol == Symbol::equal || token.starts_line))
      return word;
  return "";
}

bool is_main_keyword(Symbol symbol) {
  return symbol == Symbol::select || symbol == Symbol::declare || symbol == Symbol::rule;
}

/// Whether a line begins here with DEFINE or IMPORT, which are not reserved either.
bool starts_definition(std::string_view text, const Token& token, syntax::Lexer ahead) {
  const bool is_define = syntax::equal_ignoring_case(spelling(text, token), "DEFINE");
  if (!token.starts_line || !(is_define || syntax::equal_ignoring_case(spelling(text, token), "IMPORT"))) return false;
  const Symbol second = ahead.next().symbol;
  const Token third = ahead.next();
  return (second == Symbol::name || second == Symbol::string) &&
         (is_define ? third.symbol == Symbol::open
                    : third.starts_line || third.symbol == Symbol::semicolon || third.symbol == Symbol::end);
}

[[noreturn]] void refuse_statement(std::string reason) { throw ipc::Failure(ipc::Problem::refused, std::move(reason)); }

} // namespace

std::vector<Location> statements_in(std::string_view text) {
  std::vector<Location> statements;
  syntax::Lexer lexer(text);
  for (Token token = lexer.next(); token.symbol != Symbol::end; token = lexer.next()) {
    if (token.symbol == Symbol::semicolon) continue;
    if (statements.empty() || is_main_keyword(token.symbol) || !directive_at(text, token, lexer).empty() ||
        starts_definition(text, token, lexer))
      statements.push_back(token.location);
    statements.back() = syntax::spanning(statements.back(), token.location);
  }
  return statements;
}

bool is_empty_plan(std::string_view text) { return syntax::Lexer(text).next().symbol == Symbol::end; }

AdHocStatement examine_ad_hoc(std::string_view text) {
  if (text.size() > ipc::limits::statement_bytes)
    refuse_statement(fmt::format("the statement is longer than the limit of {} bytes", ipc::limits::statement_bytes));
  syntax::Lexer lexer(text);
  const Token first = lexer.next();
  if (const std::string_view word = directive_at(text, first, lexer); !word.empty())
    refuse_statement(fmt::format("Fail parse: '{}' is not supported in an ad hoc statement", word));
  // After the plan's text, such a start could pass for more of the plan's last statement.
  if (!is_main_keyword(first.symbol)) {
    try {
      syntax::parse({"", std::string(text)}, {});
    } catch (const Error& error) {
      refuse_statement(compile_failure(error, 0));
    }
  }
  if (!is_main_keyword(first.symbol) || statements_in(text).size() != 1)
    refuse_statement("Fail parse: an ad hoc query is exactly one SELECT or DECLARE, or one RULE");

  AdHocStatement statement{.declares = first.symbol == Symbol::declare};
  for (Token before = first, token = lexer.next(); token.symbol != Symbol::end; before = token, token = lexer.next()) {
    if (before.symbol == Symbol::stream) statement.stream = spelling(text, token);
    if (before.symbol == Symbol::do_ && token.symbol == Symbol::system)
      refuse_statement("a client cannot run commands, so an ad hoc rule can only DO DUMP");
    if (statement.declares && token.symbol == Symbol::disposable)
      refuse_statement("a client cannot delete files, so an ad hoc source cannot be DISPOSABLE");
  }
  return statement;
}

std::string compile_failure(const Error& error, std::int64_t lines_before) {
  const Place& place = error.diagnostics().front().place;
  const std::string reason = reason_of(error);
  if (error.fault() != Fault::syntax) {
    const std::string where =
        place.line > lines_before ? fmt::format("\n  at line {}:{}", place.line - lines_before, place.column)
        : place.line > 0 ? fmt::format("\n  the running plan no longer compiles, at: {}", abridged(place.excerpt, 200))
                         : "";
    return fmt::format("Fail local chain compiler:{}{}", reason, where);
  }
  return fmt::format("Fail parse:line {}:{} {}", std::max<std::int64_t>(place.line - lines_before, 1), place.column,
                     reason);
}

} // namespace rql::server
