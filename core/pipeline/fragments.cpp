#include "core/pipeline/fragments.hpp"

#include <stdexcept>

#include <fmt/core.h>

#include "core/plan/copy.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/constants.hpp"
#include "core/syntax/expressions.hpp"
#include "core/syntax/parser.hpp"
#include "core/syntax/scope.hpp"

namespace rql::pipeline {
namespace {

/// Puts back the {} for which Expr::parse has written spliced$0, spliced$1 and so on.
std::string with_holes(std::string_view text) {
  constexpr std::string_view prefix = "spliced$";
  std::string shown(text);
  for (std::size_t at = 0; (at = shown.find(prefix, at)) != std::string::npos;)
    shown.replace(at, shown.find_first_not_of("0123456789", at + prefix.size()) - at, "{}");
  return shown;
}

/// The grammar has no dot in a function's name, so rql.mean(x) goes through the parser as rql$mean(x).
constexpr std::string_view bundled_stand_in = "rql$";

std::vector<syntax::Token> tokens_of(std::string_view text) {
  syntax::Lexer lexer(text, {0, static_cast<std::uint32_t>(text.size())});
  std::vector<syntax::Token> tokens;
  for (syntax::Token token = lexer.next(); token.symbol != syntax::Symbol::end; token = lexer.next())
    tokens.push_back(token);
  return tokens;
}

std::string with_stand_ins(std::string text) {
  const std::vector<syntax::Token> tokens = tokens_of(text);
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at)
    if (std::string_view(text).substr(tokens[at].location.offset).starts_with(host::bundled_prefix) &&
        tokens[at + 3].symbol == syntax::Symbol::open)
      text.replace(tokens[at].location.offset, bundled_stand_in.size(), bundled_stand_in);
  return text;
}

void restore_bundled_names(plan::Plan& parsed, plan::NodeId top) {
  parsed.for_each(top, [&](plan::NodeId node) {
    const bool is_call = parsed.kind(node) == Kind::call || parsed.kind(node) == Kind::across_call;
    if (!is_call || !plan::name(parsed, node).starts_with(bundled_stand_in)) return;
    const std::string name =
        fmt::format("{}{}", host::bundled_prefix, plan::name(parsed, node).substr(bundled_stand_in.size()));
    parsed.set(node, Key::name, std::string_view(name));
  });
}

/// The parser words its errors for a file.
host::BadPattern as_bad_pattern(Diagnostic error) {
  if (constexpr std::string_view prefix = "Syntax error: "; error.message.starts_with(prefix))
    error.message.erase(0, prefix.size());
  if (constexpr std::string_view whole = "end of the file"; error.message.ends_with(whole))
    error.message.replace(error.message.size() - whole.size(), whole.size(), "end of the pattern");
  return {std::move(error)};
}

} // namespace

plan::NodeId parse_expression(plan::Plan& plan, std::string_view text) {
  const auto refusal = [&](std::string_view why) {
    return std::invalid_argument(
        fmt::format("it gave '{}' as an expression: {}", abridged(with_holes(text), 200), with_holes(why)));
  };
  try {
    plan::Plan parsed =
        syntax::parse({{}, with_stand_ins(fmt::format("SELECT ({}) STREAM made FROM input", text))}, {});
    restore_bundled_names(parsed, parsed.root());
    const std::span<const plan::NodeId> statements = parsed.operands(parsed.root());
    const std::span<const plan::NodeId> fields = plan::fields(parsed, statements.front());
    if (statements.size() != 1 || fields.size() != 1) throw refusal("that is more than one");
    return plan::import_tree(plan, parsed, plan::expression_in(parsed, fields.front()));
  } catch (const Error& error) {
    if (error.fault() != Fault::syntax) throw;
    throw refusal(error.what());
  }
}

host::Pattern parse_pattern(std::string_view text) {
  host::Pattern pattern{plan::Plan(SourceText{"<pattern>", std::string(text)})};
  plan::Plan& tree = pattern.tree;
  // This leaves every token where it was, so that messages can point into the text as it was written.
  const std::string parsable = with_stand_ins(std::string(text));

  syntax::Messages messages;
  syntax::Constants constants;
  syntax::Scope scope{.is_pattern = true};
  try {
    syntax::Tokens tokens(parsable, {parsable, {0, static_cast<std::uint32_t>(text.size())}}, messages, constants,
                          &scope);
    if (tokens.at(syntax::Symbol::end)) tokens.fail_at({}, "a pattern is empty");
    pattern.top = syntax::ExpressionParser(tokens, tree).parse_value();
    if (!tokens.at(syntax::Symbol::end)) tokens.fail("an operator or the end of the pattern");
  } catch (const syntax::Abandoned&) {
    pattern.top = plan::NodeId::none;
  }
  try {
    messages.finish(tree.source(), {});
  } catch (const Error& error) {
    throw as_bad_pattern(error.diagnostics().front());
  }

  restore_bundled_names(tree, pattern.top);
  return pattern;
}

} // namespace rql::pipeline
