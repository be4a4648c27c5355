#include "core/syntax/parser.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <iconv.h>

#include "core/base/limits.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/constants.hpp"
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

/// A query, read as far as its errors allow.
struct Reading {
  Reading(SourceText source, const Overrides& overrides, const Importable& importable)
      : plan(as_utf8(std::move(source))) {
    require_query_text(plan.source());
    plan.growing_source().copies.clear();
    const std::string_view text = plan.source().text;
    Scope scope;
    Tokens tokens(text, Lexer(text), messages, constants, &scope);
    is_empty = tokens.at(Symbol::end);
    StatementParser statements(tokens, plan, overrides, importable);
    while (!tokens.at(Symbol::end) && !messages.is_full()) statements.parse_statement();
  }

  plan::Plan plan;
  Messages messages;
  Constants constants;
  bool is_empty = false;
};

/// The lines of comment that end on the line above an offset, without their marks.
std::string comment_above(std::string_view text, std::size_t offset) {
  std::string comment;
  for (std::size_t end = text.rfind('\n', offset); end != std::string_view::npos && end > 0;) {
    const std::size_t before = text.rfind('\n', end - 1);
    std::string_view line = text.substr(before + 1, end - before - 1);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with("//") && !line.starts_with('#') && !line.starts_with("-- ")) break;
    line.remove_prefix(std::min(line.find_first_not_of("/#- "), line.size()));
    comment.insert(0, std::string(line.substr(0, line.find_last_not_of(" \r") + 1)) + (comment.empty() ? "" : " "));
    end = before;
  }
  return comment;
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

plan::Plan parse(SourceText source, const Report& report, const Overrides& overrides, const Importable& importable) {
  Reading reading(std::move(source), overrides, importable);
  plan::Plan& plan = reading.plan;
  if (reading.is_empty) throw Error(Fault::syntax, "Empty file.", {plan.source().name});
  // A statement that was abandoned may have used more.
  if (!reading.messages.has_errors()) reading.constants.warn_of_unused(reading.messages);
  reading.messages.finish(plan.source(), report);
  const auto is_definition = [&](plan::NodeId top) { return plan.kind(top) == Kind::definition; };
  if (plan.has_any(Kind::definition) && std::ranges::all_of(plan.operands(plan.root()), is_definition))
    throw Error(Fault::syntax, "The file has only definitions, and no stream", {plan.source().name});
  apply_overrides(overrides, reading.constants.names(), plan);
  return std::move(plan);
}

SourceText with_imports(SourceText source, const Importable& importable) {
  source = as_utf8(std::move(source));
  if (source.text.find("IMPORT") == std::string::npos && source.text.find("import") == std::string::npos) return source;
  return Reading(std::move(source), {}, importable).plan.source();
}

std::vector<DefinitionSummary> definitions_in(SourceText source, const Importable& importable) {
  Reading reading(std::move(source), {}, importable);
  const plan::Plan& plan = reading.plan;
  reading.messages.finish(plan.source(), {});
  std::vector<DefinitionSummary> summaries;
  for (const plan::NodeId top : plan.operands(plan.root()))
    if (plan.kind(top) == Kind::definition && !plan.has(top, Key::path))
      summaries.push_back({std::string(plan::name(plan, top)), std::string(plan.text(top, Key::spelling)),
                           plan.operands(top).size() == 3,
                           comment_above(plan.source().text, plan.location(top).offset)});
  return summaries;
}

} // namespace rql::syntax
