#include "core/syntax/parser.hpp"

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {
namespace {

void require_query_text(const SourceText& source) {
  if (std::ssize(source.text) > limits::query_bytes)
    throw Error(Fault::syntax, fmt::format("The file is larger than the limit of {} MiB", limits::query_bytes >> 20),
                {source.name});
  // No query has a zero byte among its first few, and every one in UTF-16 or UTF-32 has.
  if (std::string_view(source.text).substr(0, 8).find('\0') != std::string_view::npos)
    throw Error(Fault::syntax, "Syntax error: the file is not UTF-8 text; it may be UTF-16, or binary data",
                {source.name}, {"save the query as UTF-8"});
}

} // namespace

plan::Plan parse(SourceText source, const Report& report) {
  require_query_text(source);
  plan::Plan plan(std::move(source));
  const std::string_view text = plan.source().text;
  Messages messages;
  Tokens tokens(text, Lexer(text), messages);
  if (tokens.at(Symbol::end)) throw Error(Fault::syntax, "Empty file.", {plan.source().name});
  StatementParser statements(tokens, plan);
  while (!tokens.at(Symbol::end) && !messages.is_full()) statements.parse_statement();
  messages.finish(plan.source(), report);
  return plan;
}

} // namespace rql::syntax
