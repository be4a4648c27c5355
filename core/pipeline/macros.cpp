#include "core/pipeline/macros.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <rql/properties.hpp>

#include "core/base/limits.hpp"
#include "core/host/functions.hpp"
#include "core/host/pass_traits.hpp"
#include "core/plan/copy.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/lexer.hpp"
#include "core/syntax/parser.hpp"

namespace rql::pipeline {
namespace {

/// What is wrong with a call of one of the pass's macros; empty if nothing is.
std::string misfit(const Step& step, const plan::Plan& plan, plan::NodeId call) {
  if (!step.enabled) return fmt::format("which the pass '{}' expands, so that pass cannot be off", step.name);
  const bool has_width = plan.has(call, Key::length) || plan.has(call, Key::duration);
  std::set<std::size_t> arities;
  for (const RqlMacro* macro : host::traits_of(*step.pass).macros) {
    if (lower_case(macro->name) != lower_case(plan::name(plan, call))) continue;
    arities.insert(macro->arity);
    if (macro->arity != plan.operands(call).size()) continue;
    if (macro->takes_width == 0) return has_width ? "which takes no width argument" : "";
    if (plan.has(call, Key::duration)) return "which is a macro, and takes a number of records instead of a duration";
    return plan.integer(call, Key::length) > 0 ? "" : "which needs a number of records after a colon, as in (x : 10)";
  }
  return fmt::format("which takes {} argument{}, not {}", fmt::join(arities, " or "),
                     *arities.rbegin() == 1 && arities.size() == 1 ? "" : "s", plan.operands(call).size());
}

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

std::string with_stand_ins(std::string text) {
  const std::string original = text;
  syntax::Lexer lexer(original, {0, static_cast<std::uint32_t>(original.size())});
  std::vector<syntax::Token> tokens;
  for (syntax::Token token = lexer.next(); token.symbol != syntax::Symbol::end; token = lexer.next())
    tokens.push_back(token);
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at)
    if (std::string_view(original).substr(tokens[at].location.offset).starts_with(host::bundled_prefix) &&
        tokens[at + 3].symbol == syntax::Symbol::open)
      text.replace(tokens[at].location.offset, bundled_stand_in.size(), bundled_stand_in);
  return text;
}

} // namespace

void check_macro_places(const Steps& steps) {
  const Step* typing = nullptr;
  for (const Step& step : steps) {
    if (typing != nullptr && !host::traits_of(*step.pass).macros.empty())
      throw Error(Fault::configuration,
                  fmt::format("pass '{}' is misplaced: it has macros, but comes after '{}'", step.name, typing->name),
                  step.mention,
                  {"a call has no type until it is expanded, so such a pass cannot need 'shapes'",
                   "with no '.needs' and no '.after', it goes to a good place by itself"});
    for (const std::string_view established : host::items_of(step.pass->establishes))
      if (typing == nullptr && established == property::shapes) typing = &step;
  }
}

host::MacroNames macro_names(std::span<const Step> steps) {
  host::MacroNames names;
  for (const Step& step : steps)
    for (const RqlMacro* macro : host::traits_of(*step.pass).macros) names.insert(lower_case(macro->name));
  return names;
}

std::vector<plan::NodeId> macro_calls(const Step& step, const plan::Plan& plan) {
  std::vector<plan::NodeId> calls;
  if (const auto names = macro_names({&step, 1}); !names.empty())
    plan.for_each(plan.root(), [&](plan::NodeId node) {
      if (plan.kind(node) == Kind::call && names.contains(lower_case(plan::name(plan, node)))) calls.push_back(node);
    });
  return calls;
}

void check_macro_calls(const Step& step, const plan::Plan& plan, std::span<const plan::NodeId> calls) {
  std::vector<Diagnostic> errors;
  // The instances of a generator share their text.
  std::set<std::uint32_t> blamed;
  for (const plan::NodeId call : calls) {
    const std::string why = misfit(step, plan, call);
    if (why.empty() || !blamed.insert(plan.location(call).offset).second) continue;
    errors.push_back({.place = plan.source().place(plan.location(call)),
                      .message = fmt::format("Stream '{}' calls '{}', {}", abridged(plan::name(plan, plan.owner(call))),
                                             abridged(plan::name(plan, call)), why)});
    if (!step.enabled || std::ssize(errors) == limits::messages) break;
  }
  if (!errors.empty()) throw Error(Fault::plan, std::move(errors));
}

host::TextByLocation describe_expansions(const Step& step, const plan::Plan& plan,
                                         std::span<const plan::NodeId> calls) {
  host::TextByLocation help;
  for (const plan::NodeId call : calls)
    help.try_emplace({plan.location(call).offset, plan.location(call).size},
                     fmt::format("this arises in what pass '{}' made of the call of '{}'", step.name,
                                 abridged(plan::name(plan, call))));
  return help;
}

void require_expanded(const Step& step, const plan::Plan& plan) {
  if (const std::vector<plan::NodeId> left = macro_calls(step, plan); !left.empty())
    throw Error(Fault::plan,
                fmt::format("pass '{}' ({}) failed: it left a call of its macro '{}'", step.name, step.library,
                            abridged(plan::name(plan, left.front()))),
                plan.source().place(plan.location(left.front())),
                {"a macro must give an expression or report an error, and cannot expand to a call of itself"});
}

plan::NodeId parse_expression(plan::Plan& plan, std::string_view text) {
  const auto refusal = [&](std::string_view why) {
    return std::invalid_argument(
        fmt::format("it gave '{}' as an expression: {}", abridged(with_holes(text), 200), with_holes(why)));
  };
  try {
    plan::Plan parsed =
        syntax::parse({{}, with_stand_ins(fmt::format("SELECT ({}) STREAM made FROM input", text))}, {});
    parsed.for_each(parsed.root(), [&](plan::NodeId node) {
      if (parsed.kind(node) != Kind::call || !plan::name(parsed, node).starts_with(bundled_stand_in)) return;
      const std::string name =
          fmt::format("{}{}", host::bundled_prefix, plan::name(parsed, node).substr(bundled_stand_in.size()));
      parsed.set(node, Key::name, std::string_view(name));
    });
    const std::span<const plan::NodeId> statements = parsed.operands(parsed.root());
    const std::span<const plan::NodeId> fields = plan::fields(parsed, statements.front());
    if (statements.size() != 1 || fields.size() != 1) throw refusal("that is more than one");
    return plan::import_tree(plan, parsed, plan::FieldView(parsed, fields.front()).expression);
  } catch (const Error& error) {
    if (error.fault() != Fault::syntax) throw;
    throw refusal(error.what());
  }
}

} // namespace rql::pipeline
