// What all statements share: how one starts and ends, and where to go on after an error.
#include "core/syntax/statements.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/syntax/advice.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

constexpr auto statement_keywords = {Symbol::declare,  Symbol::select,   Symbol::rule,    Symbol::storage,
                                     Symbol::substrat, Symbol::rotation, Symbol::default_};

Help explain_leftover(const Tokens& tokens) {
  const Symbol found = tokens.current().symbol;
  if (tokens.source().substr(0, tokens.previous().location.offset).ends_with("# "))
    return {"'#' starts a comment only at the start of a line; elsewhere write '//'"};
  if (found == Symbol::star || found == Symbol::slash || found == Symbol::less)
    return {"arithmetic goes in the SELECT list; the operators of FROM are + # > - & % and @"};
  if (found >= Symbol::memory && found <= Symbol::generic) return {fmt::format("write STORAGE {}", spelling_of(found))};
  if (tokens.at_word("EVERY")) return {"EVERY comes once, directly after the stream that a SELECT's FROM names"};
  if (tokens.at_word("TIMEOUT")) return {"TIMEOUT comes once, directly after the path of a DEVICE"};
  if (tokens.at_word("WITH")) return {"WITH comes once, at the end of a DECLARE or a SELECT"};
  return suggest_word(tokens.text(tokens.current()), {"EVERY", "TIMEOUT", "WITH", "LET", "DEFINE", "IMPORT"});
}

} // namespace

void StatementParser::parse_statement() {
  const Tokens start = tokens_;
  try {
    dispatch();
    tokens_.accept(Symbol::semicolon);
  } catch (const Abandoned&) {
    recover(start);
  }
}

void StatementParser::dispatch() {
  const Symbol keyword = tokens_.current().symbol;
  if (keyword == Symbol::name) {
    if (tokens_.at_word("LET")) return parse_let();
    if (tokens_.at_word("DEFINE")) return parse_define();
    if (tokens_.at_word("IMPORT")) return parse_import();
  }
  // Such a file may be anything at all, so one message about it is enough.
  if (tokens_.scope().file != 0 && !tokens_.messages().has_errors())
    throw Error(Fault::syntax, "An imported file holds only DEFINE, LET and IMPORT",
                plan_.source().place(in_query(tokens_.current().location)));
  if (tokens_.scope().file != 0) throw Abandoned{};

  is_past_preamble_ |= keyword == Symbol::declare || keyword == Symbol::select || keyword == Symbol::rule;
  switch (keyword) {
  case Symbol::declare: return parse_declare();
  case Symbol::select: return parse_select();
  case Symbol::rule: return parse_rule();
  case Symbol::storage:
  case Symbol::substrat:
  case Symbol::rotation: return parse_directive();
  case Symbol::default_: return parse_default_volatile();
  default: break;
  }
  if (tokens_.at_word("START")) return parse_start();
  if (tokens_.at_word("VAR"))
    tokens_.fail_at(tokens_.current().location, "VAR is not supported", {variable_help, "for a constant, write LET"});
  tokens_.fail("DECLARE, SELECT, RULE, LET or a directive", statement_keywords, explain_leftover(tokens_));
}

/// Blames what follows on this statement, unless it looks like the start of another.
void StatementParser::expect_end(std::initializer_list<Symbol> clauses, std::string_view order) {
  if (tokens_.at(Symbol::end) || tokens_.at(Symbol::semicolon) || tokens_.at_statement()) return;
  const Token& found = tokens_.current();
  if (std::ranges::find(clauses, found.symbol) != clauses.end())
    tokens_.fail_at(found.location, fmt::format("{} is out of place", tokens_.quoted(found)), {std::string(order)});
  if (found.starts_line && (at_misspelt_statement() || nearest_keyword(tokens_.text(found), clauses).empty())) return;
  tokens_.fail("the end of the statement", clauses, explain_leftover(tokens_));
}

bool StatementParser::at_misspelt_statement() const {
  if (!tokens_.at(Symbol::name)) return false;
  const std::string keyword = nearest_keyword(tokens_.text(tokens_.current()), statement_keywords);
  return !keyword.empty() && (keyword != "STORAGE" || tokens_.ahead().next().symbol == Symbol::string);
}

bool StatementParser::at_next_statement() const {
  const bool is_set_apart = tokens_.current().starts_line || tokens_.previous().symbol == Symbol::semicolon;
  return tokens_.at(Symbol::end) || (is_set_apart && (tokens_.at_statement() || at_misspelt_statement()));
}

/// After an error in one part of a statement, moves on to where a later part surely starts. Without one, abandons it.
void StatementParser::skip_to(bool (*starts_part)(Symbol current, Symbol next)) {
  for (; !starts_part(tokens_.current().symbol, tokens_.ahead().next().symbol); tokens_.take())
    if (at_next_statement() || tokens_.at(Symbol::select) || tokens_.at(Symbol::declare)) throw Abandoned{};
}

void StatementParser::recover(const Tokens& start) {
  // In the middle of a line, a keyword that was blamed may be a name that the user did not know to be reserved.
  if (!at_next_statement() || tokens_.current().location == start.current().location) tokens_.take();
  // A SELECT after '=' is the body of a definition.
  const bool is_definition = start.at_word("DEFINE");
  while ((!at_next_statement() && !tokens_.at(Symbol::select) && !tokens_.at(Symbol::declare)) ||
         (is_definition && tokens_.at(Symbol::select) && tokens_.previous().symbol == Symbol::equal))
    tokens_.take();

  Lexer lexer = start.ahead();
  for (Token before = start.current(), token = lexer.next(); token.location.offset < tokens_.current().location.offset;
       before = std::exchange(token, lexer.next())) {
    if (before.symbol == Symbol::stream) abandoned_streams_.insert(tokens_.text(token));
    if (token.symbol == Symbol::from) abandoned_streams_.insert(tokens_.text(before));
  }
}

void StatementParser::add_stream(NodeId stream, const Token& name) {
  const std::string_view text = tokens_.text(name);
  if (text == "OUT_OF_BUSSINESS") error(name.location, fmt::format("'{}' is reserved stream name", text));
  const NodeId first = plan_.find(text);
  // Two generators of one name are left to the pass that expands them.
  if (first != NodeId::none && !(plan_.has(first, Key::instances) && plan_.has(stream, Key::instances)))
    return tokens_.messages().redefinition(
        name.location, fmt::format("Stream {} is defined more than once", tokens_.quoted(name)), plan_.location(first));
  if (std::ssize(plan_.operands(plan_.root())) - std::ssize(directives_) - tokens_.scope().count == limits::streams)
    throw Error(Fault::syntax, fmt::format("The plan has more than the limit of {} streams", limits::streams),
                plan_.source().place(name.location));
  plan_.set(stream, Key::name, text);
  plan_.append(plan_.root(), stream);
}

void StatementParser::error(Location location, std::string message, Help help) const {
  tokens_.messages().error(location, std::move(message), std::move(help));
}

} // namespace rql::syntax
