#include "core/syntax/parser.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include "core/base/limits.hpp"
#include "core/base/origins.hpp"
#include "core/syntax/constants.hpp"
#include "core/syntax/definitions/expansion.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {
namespace {

void require_query_text(const SourceText& source) {
  if (std::ssize(source.text) > limits::query_bytes)
    throw Error(Fault::syntax, fmt::format("The file is larger than the limit of {} MiB", limits::query_bytes >> 20),
                {source.name});
  // No query has a zero byte among its first few, whereas binary data and wider encodings nearly always have.
  if (std::string_view(source.text).substr(0, 8).find('\0') != std::string_view::npos)
    throw Error(Fault::syntax,
                "Syntax error: the file is not UTF-8 text; it may be binary data, or UTF-16 with no byte order mark",
                {source.name}, {"save the query as UTF-8"});
}

} // namespace

SourceText as_utf8(SourceText source) {
  if (!source.text.starts_with("\xFF\xFE") && !source.text.starts_with("\xFE\xFF")) return source;
  std::string converted(source.text.size() / 2 * 3, '\0');
  char* in = source.text.data();
  char* out = converted.data();
  std::size_t left = source.text.size();
  std::size_t room = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &left, &out, &room);
  iconv_close(converter);
  if (left != 0) return source;
  converted.resize(converted.size() - room);
  return {std::move(source.name), std::move(converted)};
}

plan::Plan parse(SourceText source, const Report& report, const Overrides& overrides) {
  plan::Plan plan(expand(std::move(source)));
  require_query_text(plan.source());
  const std::string_view text = plan.source().text;
  Messages messages;
  Constants constants;
  Tokens tokens(text, Lexer(text), messages, constants);
  if (tokens.at(Symbol::end))
    throw Error(Fault::syntax, plan.source().origins ? "The file has only definitions, and no stream" : "Empty file.",
                {plan.source().name});
  StatementParser statements(tokens, plan, overrides);
  while (!tokens.at(Symbol::end) && !messages.is_full()) statements.parse_statement();
  // A library's constants are there to be chosen from.
  if (const auto& origins = plan.source().origins)
    for (const std::string_view name : constants.names())
      if (origins->spot_of(constants.find(name)->name).file != 0) constants.add(name, {}).is_used = true;
  // A statement that was abandoned may have used more.
  if (!messages.has_errors()) constants.warn_of_unused(messages);
  messages.finish(plan.source(), report);
  apply_overrides(overrides, constants.names(), plan);
  return plan;
}

} // namespace rql::syntax
