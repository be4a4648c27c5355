// A parameter may stand for a value, a width, an interval or a stream, which the parser reads in quite different ways.
// So calls are expanded on tokens, before it sees them. That is safe for three reasons:
//
// - An argument and a body go in parentheses wherever the language allows any, so each stays whole.
// - A body is checked when it is defined. It has no free name for a caller to capture, and calls only earlier
// definitions.
// - Arguments are expanded before they are put in, and what comes out is never looked at again.
//
// Queries do not nest, so the call of a SELECT becomes a VOLATILE statement of its own, with a name such as hrv$call$1.
#include "core/syntax/definitions/definitions.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/base/limits.hpp"

namespace rql::syntax {
namespace {

int depth_change(Symbol symbol) {
  return symbol == Symbol::open || symbol == Symbol::open_bracket     ? 1
         : symbol == Symbol::close || symbol == Symbol::close_bracket ? -1
                                                                      : 0;
}

/// The position of the first comma or closing sign that is not within something opened from `at` on.
std::size_t end_of_item(std::span<const Piece> pieces, std::size_t at) {
  for (int depth = 0; at < pieces.size(); ++at) {
    depth += depth_change(pieces[at].symbol);
    if (depth < 0 || (depth == 0 && pieces[at].symbol == Symbol::comma)) break;
  }
  return at;
}

/// A token that the user did not write, and that messages show as another.
Piece made(Symbol symbol, std::string_view text, const Piece& like) { return {symbol, text, like.spot}; }

void append(Pieces& to, std::span<const Piece> more) { to.insert(to.end(), more.begin(), more.end()); }

void append_in_parentheses(Pieces& to, std::span<const Piece> more, const Piece& first, const Piece& last) {
  to.push_back(made(Symbol::open, "(", first));
  append(to, more);
  to.push_back(made(Symbol::close, ")", last));
}

bool needs_parentheses(const Pieces& argument, std::span<const Piece> pieces, std::size_t at, const Grammar& grammar) {
  const Symbol before = at > 0 ? pieces[at - 1].symbol : Symbol::open;
  const Symbol after = at + 1 < pieces.size() ? pieces[at + 1].symbol : Symbol::close;
  // A minus before a number belongs to it, so that -3^2 is 9.
  if (argument.size() == 1) return before == Symbol::minus && after == Symbol::caret;
  const bool is_alone = (depth_change(before) > 0 || before == Symbol::comma) &&
                        (depth_change(after) < 0 || after == Symbol::comma || after == Symbol::colon);
  return !is_alone && grammar.expected() != Expected::literal;
}

/// An offset takes one sign and no parentheses, so in `x : -w TO 0` the minus and that of a negative w must both go.
bool cancels_sign(const Pieces& argument, std::span<const Piece> pieces, std::size_t at) {
  return argument.size() == 2 && argument[0].symbol == Symbol::minus && at >= 2 &&
         pieces[at - 1].symbol == Symbol::minus &&
         (pieces[at - 2].symbol == Symbol::colon || pieces[at - 2].symbol == Symbol::to);
}

std::string usage_of(const Definition& definition) {
  return fmt::format("it is called as {}({})", definition.name.text, abridged(definition.written, 200));
}

} // namespace

void Definitions::fail(const Piece& at, std::string message, std::vector<std::string> help) const {
  throw Error(Fault::syntax, std::move(message), origins_.place(at.spot), std::move(help));
}

void Definitions::add(std::span<const Piece> statement) {
  Definition definition{statement[1]};
  const std::size_t sign = read_parameters(statement, definition);
  if (sign + 1 >= statement.size() || statement[sign].symbol != Symbol::equal)
    fail(statement[std::min(sign, statement.size() - 1)],
         "Syntax error: expected '=' and then an expression or a SELECT");
  append(definition.body, statement.subspan(sign + 1));
  check_body(definition);
  note_uses(definition, definition.body, Expected::value, 0);

  std::vector<std::size_t>& namesakes = positions_[lower_case(definition.name.text)];
  for (const std::size_t earlier : namesakes)
    if (const Origins::Spot first = all_[earlier].name.spot; first.file == definition.name.spot.file)
      fail(definition.name, fmt::format("Function '{}' is defined more than once", abridged(definition.name.text)),
           {fmt::format("it is first defined on line {}", origins_.place(first).line)});
  namesakes.push_back(all_.size());
  all_.push_back(std::move(definition));
}

/// Gives the position after the closing parenthesis.
std::size_t Definitions::read_parameters(std::span<const Piece> statement, Definition& definition) const {
  constexpr std::size_t most_parameters = 63;
  const auto require = [&](std::size_t at, bool is_met, std::string_view wanted) {
    if (!is_met) fail(statement[std::min(at, statement.size() - 1)], fmt::format("Syntax error: expected {}", wanted));
  };
  const auto is = [&](std::size_t at, Symbol symbol) {
    return at < statement.size() && statement[at].symbol == symbol;
  };
  require(2, is(2, Symbol::open), "'(' and the parameters");
  std::size_t at = 3;
  for (bool has_more = !is(at, Symbol::close); has_more; at += has_more ? 1 : 0) {
    require(at, is(at, Symbol::name), "the name of a parameter");
    const Piece& name = statement[at++];
    if (std::ranges::count(definition.parameters, name.text, &Definition::Parameter::name) > 0)
      fail(name, fmt::format("Parameter '{}' is defined more than once", abridged(name.text)));
    if (definition.parameters.size() == most_parameters)
      fail(name, fmt::format("A definition has more than the limit of {} parameters", most_parameters));
    Pieces fallback;
    if (is(at, Symbol::equal)) {
      const std::size_t end = end_of_item(statement, ++at);
      require(at, end > at, "a default: a number, a duration, a string or a list");
      for (; at < end; ++at) {
        const Piece& piece = fallback.emplace_back(statement[at]);
        require(at, piece.symbol != Symbol::name && !is_reserved(piece.symbol), "a default without names");
      }
    } else if (!definition.parameters.empty() && !definition.parameters.back().fallback.empty()) {
      fail(name, fmt::format("Parameter '{}' has no default, but follows one that has", abridged(name.text)));
    }
    definition.parameters.push_back({name.text, std::move(fallback)});
    has_more = is(at, Symbol::comma);
  }
  require(at, is(at, Symbol::close), "',' or ')'");
  definition.written = {statement[2].text.end(), statement[at].text.begin()};
  return at + 1;
}

void Definitions::check_body(const Definition& definition) const {
  const Pieces& body = definition.body;
  std::vector<const Piece*> open;
  for (const Piece& piece : body) {
    const Symbol symbol = piece.symbol;
    if (depth_change(symbol) < 0 && open.empty())
      fail(piece, fmt::format("Syntax error: this '{}' closes nothing", piece.text));
    if (depth_change(symbol) < 0) open.pop_back();
    if (depth_change(symbol) > 0) open.push_back(&piece);
    if (symbol == Symbol::stream || symbol == Symbol::file || symbol == Symbol::retention ||
        symbol == Symbol::storage || symbol == Symbol::volatile_ || symbol == Symbol::persistent)
      fail(piece, fmt::format("Syntax error: a definition has no {} clause", spelling_of(symbol)),
           {"the SELECT that calls it names the result, and says where it is stored"});
    if (symbol == Symbol::constant && !constants_.contains(piece.text.substr(1)))
      fail(piece, fmt::format("constant {} is not declared; LET must precede its first use", abridged(piece.text, 40)));
    if (symbol == Symbol::dollar)
      fail(piece, "A body cannot use '$', which belongs to the caller", {"give it as an argument"});
  }
  if (!open.empty()) fail(*open.back(), fmt::format("Syntax error: this '{}' is not closed", open.back()->text));
  if (definition.is_select() && std::ranges::count(body, Symbol::from, &Piece::symbol) == 0)
    fail(body.back(), "Syntax error: expected FROM after this");
}

/// Finds what each parameter is used as, and refuses any other name but that of a field in a SELECT's own input.
void Definitions::note_uses(Definition& definition, std::span<const Piece> pieces, Expected start, int depth) const {
  Grammar grammar(start);
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    const Piece& piece = pieces[at];
    const bool is_stream = grammar.expected() == Expected::stream;
    const bool is_clause = (piece.is_word("WHERE") || piece.is_word("WHILE") || piece.is_word("EVERY")) && is_stream;
    if (const auto called = called_at(pieces, at, all_.size())) {
      if (depth == limits::call_depth)
        fail(piece, fmt::format("Calls nest deeper than the limit of {}", limits::call_depth));
      std::size_t position = 0;
      for (const std::span<const Piece> argument : read_arguments(pieces, at, all_[*called]))
        note_uses(definition, argument,
                  all_[*called].parameters[position++].is_stream ? Expected::stream : Expected::value, depth + 1);
    } else if (const auto parameter = definition.parameter_at(pieces, at)) {
      definition.parameters[*parameter].is_stream |= is_stream;
      definition.parameters[*parameter].is_subscripted |= is_subscripted(pieces, at);
    } else if (is_reference(pieces, at) && (is_stream || !definition.is_select()) && !is_clause &&
               !piece.is_word("ACROSS")) {
      std::vector<std::string_view> names;
      for (const Definition::Parameter& each : definition.parameters) names.push_back(each.name);
      std::vector<std::string> help = did_you_mean(piece.text, names);
      help.emplace_back("a body sees only its parameters, and the functions and constants that were defined before it");
      fail(piece, fmt::format("'{}' is not a parameter of '{}'", abridged(piece.text), abridged(definition.name.text)),
           help);
    }
    grammar.take(piece);
  }
}

/// A file's own definition goes before those of other files, and otherwise the latest wins.
std::optional<std::size_t> Definitions::called_at(std::span<const Piece> pieces, std::size_t at,
                                                  std::size_t visible) const {
  if (!is_call(pieces, at)) return std::nullopt;
  const auto namesakes = positions_.find(lower_case(pieces[at].text));
  if (namesakes == positions_.end()) return std::nullopt;
  std::optional<std::size_t> latest;
  for (const std::size_t position : namesakes->second) {
    if (position >= visible) break;
    latest = position;
    if (all_[position].name.spot.file == pieces[at].spot.file) break;
  }
  return latest;
}

Definitions::Arguments Definitions::read_arguments(std::span<const Piece> pieces, std::size_t& at,
                                                   const Definition& called) const {
  const Piece& name = pieces[at++];
  Arguments arguments;
  const bool has_none = at + 1 < pieces.size() && pieces[at + 1].symbol == Symbol::close;
  for (at += has_none ? 1 : 0; pieces[at].symbol != Symbol::close;) {
    const std::size_t start = at + 1;
    at = end_of_item(pieces, start);
    if (at == pieces.size() || pieces[at].symbol == Symbol::close_bracket)
      fail(name, fmt::format("Syntax error: expected ')' to close '{}('", abridged(name.text, 40)));
    if (at == start) fail(pieces[at], "Syntax error: expected an argument", {usage_of(called)});
    for (int depth = 0; const Piece& piece : arguments.emplace_back(pieces.subspan(start, at - start))) {
      depth += depth_change(piece.symbol);
      if (depth == 0 && piece.symbol == Symbol::colon)
        fail(piece, fmt::format("'{}' takes no width after ':'", abridged(name.text)), {usage_of(called)});
    }
  }
  const std::size_t count = arguments.size();
  if (count > called.parameters.size() ||
      (count < called.parameters.size() && called.parameters[count].fallback.empty()))
    fail(name,
         fmt::format("too {} arguments for '{}'", count > called.parameters.size() ? "many" : "few",
                     abridged(name.text)),
         {usage_of(called)});
  return arguments;
}

bool Definitions::has_call(std::span<const Piece> statement) const {
  for (std::size_t at = 0; at < statement.size(); ++at)
    if (called_at(statement, at, all_.size())) return true;
  return false;
}

std::vector<Pieces> Definitions::expand(std::span<const Piece> statement) {
  Pieces own = expand(statement, Expected::value, {all_.size()});
  statements_.push_back(std::move(own));
  return std::exchange(statements_, {});
}

Pieces Definitions::expand(std::span<const Piece> pieces, Expected start, const Scope& scope) {
  Pieces out;
  Grammar grammar(start);
  std::vector<Nickname> nicknames;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    const auto here = [&] {
      Piece piece = pieces[at];
      piece.spot.call = scope.call;
      return piece;
    };
    const Piece piece = here();
    const std::size_t size_before = out.size();
    if (const auto called = called_at(pieces, at, scope.visible)) {
      const bool is_select = all_[*called].is_select();
      if (is_select != (grammar.expected() == Expected::stream))
        fail(piece, fmt::format("'{}' is {}", abridged(piece.text),
                                is_select ? "a SELECT, so its call goes in FROM"
                                          : "an expression, so it cannot stand for a stream"));
      const Pieces result = expand_call(*called, piece, read_arguments(pieces, at, all_[*called]), scope, nicknames);
      is_select ? append(out, result) : append_in_parentheses(out, result, piece, here());
    } else if (const auto parameter = scope.definition ? scope.definition->parameter_at(pieces, at) : std::nullopt) {
      const Pieces& argument = scope.arguments[*parameter];
      if (cancels_sign(argument, pieces, at)) {
        out.pop_back();
        append(out, std::span(argument).subspan(1));
        grammar.take(piece);
        continue;
      }
      needs_parentheses(argument, pieces, at, grammar) ? append_in_parentheses(out, argument, piece, piece)
                                                       : append(out, argument);
    } else {
      if (scope.definition != nullptr && is_reference(pieces, at) && is_subscripted(pieces, at))
        refuse_capture(piece, scope);
      out.push_back(piece);
    }
    charge(piece, out.size() - size_before);
    grammar.take(piece);
  }
  if (!nicknames.empty() && out.front().symbol == Symbol::select) apply_nicknames(out, nicknames);
  return out;
}

/// In a SELECT, `a[0]` may be an array field of the input, so only a call shows that it would name the caller's stream.
void Definitions::refuse_capture(const Piece& name, const Scope& scope) const {
  for (std::size_t position = 0; position < scope.arguments.size(); ++position)
    if (const Definition::Parameter& parameter = scope.definition->parameters[position];
        parameter.is_stream && std::ranges::count(scope.arguments[position], name.text, &Piece::text) > 0)
      fail(name,
           fmt::format("'{}' is not a parameter of '{}'", abridged(name.text), abridged(scope.definition->name.text)),
           {fmt::format("the stream that it is given is called '{}' here", abridged(parameter.name))});
}

Pieces Definitions::expand_call(std::size_t called, const Piece& name, const Arguments& given, const Scope& scope,
                                std::vector<Nickname>& nicknames) {
  if (++depth_ > limits::call_depth)
    fail(name, fmt::format("Calls nest deeper than the limit of {}", limits::call_depth));
  const Definition& definition = all_[called];
  origins_.calls.push_back(name.spot);
  Scope inner{called, &definition, {}, static_cast<std::uint32_t>(origins_.calls.size())};
  for (const Definition::Parameter& parameter : definition.parameters) {
    const std::size_t position = inner.arguments.size();
    Pieces argument = position < given.size()
                          ? expand(given[position], parameter.is_stream ? Expected::stream : Expected::value, scope)
                          : expand(parameter.fallback, Expected::value, {.visible = 0, .call = inner.call});
    if (parameter.is_subscripted && parameter.is_stream && argument.size() > 1) {
      argument.insert(argument.begin(), {made(Symbol::select, "SELECT", name), made(Symbol::star, "*", name),
                                         made(Symbol::from, "FROM", name)});
      argument = {add_stream(name, std::move(argument))};
    } else if (parameter.is_subscripted && (argument.size() > 1 || argument.front().symbol != Symbol::name)) {
      fail(argument.front(), fmt::format("'{}' chooses a slot of '{}', so this argument must be one name",
                                         abridged(name.text), abridged(parameter.name)));
    }
    inner.arguments.push_back(std::move(argument));
  }
  Pieces body = expand(definition.body, Expected::value, inner);
  --depth_;
  if (!definition.is_select()) return body;

  const Piece stream = add_stream(name, std::move(body));
  nicknames.push_back({name.text, stream.text});
  if (!given.empty() && definition.parameters.front().is_stream && inner.arguments.front().size() == 1)
    nicknames.push_back({inner.arguments.front().front().text, stream.text});
  return {stream};
}

Piece Definitions::add_stream(const Piece& name, Pieces select) {
  if (const auto ordinal = std::ranges::find(select, Symbol::dollar, &Piece::symbol); ordinal != select.end())
    fail(*ordinal, fmt::format("'{}' makes a stream of its own, so its arguments cannot use '$'", abridged(name.text)),
         {"write a SELECT for each call"});
  stream_names_.push_back(fmt::format("{}$call${}", name.text, stream_names_.size() + 1));
  const Piece stream = made(Symbol::name, stream_names_.back(), name);
  select.insert(std::ranges::find(select, Symbol::from, &Piece::symbol),
                {made(Symbol::stream, "STREAM", name), stream});
  select.push_back(made(Symbol::volatile_, "VOLATILE", name));
  statements_.push_back(std::move(select));
  return stream;
}

/// In `FROM f(a)`, the result's slots are `f[k]`, and as with any operator `a[k]`, unless that name means something
/// else.
void Definitions::apply_nicknames(Pieces& select, std::span<const Nickname> nicknames) const {
  std::set<std::string_view> streams;
  std::vector<std::size_t> references;
  Grammar grammar(Expected::value);
  for (std::size_t at = 0; at < select.size(); grammar.take(select[at++])) {
    if (!is_reference(select, at)) continue;
    if (grammar.expected() == Expected::stream || select[at - 1].symbol == Symbol::stream) {
      streams.insert(select[at].text);
    } else if (is_subscripted(select, at)) {
      references.push_back(at);
    }
  }
  for (const std::size_t at : references)
    if (const auto found = std::ranges::find(nicknames, select[at].text, &Nickname::name);
        found != nicknames.end() && !streams.contains(found->name))
      select[at].text = found->stream;
}

/// Each definition could double the size of the one before.
void Definitions::charge(const Piece& at, std::size_t pieces) {
  pieces_made_ += static_cast<std::int64_t>(pieces);
  if (pieces_made_ > limits::expanded_tokens)
    fail(at, fmt::format("Expanding the calls takes more than the limit of {} tokens", limits::expanded_tokens));
}

} // namespace rql::syntax
