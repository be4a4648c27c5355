// DEFINE name(parameter [= default], ...) = expression
// DEFINE name(parameter [= default], ...) = SELECT list FROM streams [WHERE ...] [EVERY ... | WHILE ...]
//
// A body is read once, as any expression or SELECT is, but with a node for each use of a parameter. Whether it keeps to
// its own names, and whether a call suits it, is for the pass that expands definitions to say.
#include <algorithm>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/plan/copy.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

constexpr std::size_t most_parameters = 63;

void refuse_storage_clause(const Tokens& tokens) {
  const Symbol symbol = tokens.current().symbol;
  if (symbol == Symbol::stream || symbol == Symbol::file || symbol == Symbol::retention ||
      symbol == Symbol::volatile_ || symbol == Symbol::persistent ||
      (symbol == Symbol::storage && !tokens.at_statement()))
    tokens.fail_at(tokens.current().location, fmt::format("a definition has no {} clause", spelling_of(symbol)),
                   {"the SELECT that calls it names the result, and says where it is stored"});
}

} // namespace

const Signature* Scope::definition(std::string_view name) const {
  const auto namesakes = definitions.empty() ? definitions.end() : definitions.find(lower_case(name));
  if (namesakes == definitions.end()) return nullptr;
  const auto own = std::ranges::find(namesakes->second, file, &Signature::file);
  return own != namesakes->second.end() ? &*own : &namesakes->second.back();
}

Signature::Parameter* Scope::parameter(std::string_view name) const {
  if (open == nullptr) return nullptr;
  const auto found = std::ranges::find(open->parameters, name, &Signature::Parameter::name);
  return found != open->parameters.end() ? &*found : nullptr;
}

void StatementParser::parse_define() {
  Scope& scope = tokens_.scope();
  tokens_.take();
  const Token name = tokens_.expect_name("the function's name");
  Signature signature{++scope.count, scope.file, name.location};
  const Location open = tokens_.expect(Symbol::open, "'(' and the parameters").location;
  const NodeId definition = plan_.create(Kind::definition, name.location, {parse_parameters(signature)});
  const Location close = tokens_.expect(Symbol::close, "',' or ')'").location;
  tokens_.expect(Symbol::equal, "'=' and then an expression or a SELECT");

  // Even one with an error is known from here on, so that its calls are not blamed too.
  const auto finish = [&] {
    scope.open = nullptr;
    if (const Signature* const first = scope.definition(tokens_.text(name));
        first != nullptr && first->file == scope.file)
      tokens_.messages().redefinition(
          name.location, fmt::format("Function {} is defined more than once", tokens_.quoted(name)), first->name);
    else
      scope.definitions[lower_case(tokens_.text(name))].push_back(signature);
  };
  scope.open = &signature;
  try {
    parse_body(definition);
  } catch (const Abandoned&) {
    finish();
    throw;
  }
  finish();

  plan_.set(definition, Key::name, tokens_.text(name));
  plan_.set(definition, Key::definition, signature.number);
  plan_.set(definition, Key::spelling, tokens_.text(Location{end_of(open), close.offset - end_of(open)}));
  if (scope.file != 0) {
    plan_.set(definition, Key::path, std::string_view(plan_.source().in_file({scope.file, 0}).first->name));
    plan::relocate(plan_, definition, [this](Location location) { return in_query(location); });
  }
  plan_.append(plan_.root(), definition);
}

NodeId StatementParser::parse_parameters(Signature& signature) {
  const NodeId list = plan_.create(Kind::list, tokens_.previous().location);
  if (tokens_.at(Symbol::close)) return list;
  bool has_defaults = false;
  do {
    const Token name = tokens_.expect_name("the name of a parameter");
    if (std::ranges::count(signature.parameters, tokens_.text(name), &Signature::Parameter::name) > 0)
      error(name.location, fmt::format("Parameter {} is defined more than once", tokens_.quoted(name)));
    if (signature.parameters.size() == most_parameters)
      tokens_.fail_at(name.location,
                      fmt::format("a definition has more than the limit of {} parameters", most_parameters));
    signature.parameters.push_back({tokens_.text(name)});
    const NodeId parameter = plan_.append(list, plan_.create(Kind::parameter, name.location));
    plan_.set(parameter, Key::name, tokens_.text(name));
    if (tokens_.accept(Symbol::equal)) {
      has_defaults = true;
      plan_.for_each(plan_.append(parameter, expressions_.parse_setting()), [&](NodeId node) {
        if (plan_.has(node, Key::name) || plan_.has(node, Key::aggregate))
          tokens_.fail_at(plan_.location(node), "expected a default without names");
      });
    } else if (has_defaults) {
      error(name.location, fmt::format("Parameter {} has no default, but follows one that has", tokens_.quoted(name)));
    }
  } while (tokens_.accept(Symbol::comma));
  return list;
}

void StatementParser::parse_body(NodeId definition) {
  if (tokens_.accept(Symbol::select)) {
    plan_.append(definition, parse_list());
    refuse_storage_clause(tokens_);
    if (!tokens_.accept(Symbol::from)) tokens_.fail("an operator, ',' or FROM", {Symbol::from});
    plan_.append(definition, parse_input());
  } else {
    // The body may be a list or a duration, since a call may stand where a function takes a setting.
    plan_.append(definition, expressions_.parse_setting());
  }
  refuse_storage_clause(tokens_);
  if (tokens_.at(Symbol::close)) tokens_.fail_at(tokens_.current().location, "this ')' closes nothing");
  expect_end({}, {});
}

} // namespace rql::syntax
