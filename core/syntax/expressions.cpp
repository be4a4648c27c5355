#include "core/syntax/expressions.hpp"

#include <fmt/core.h>

#include "core/syntax/lists.hpp"
#include "core/syntax/literals.hpp"
#include "core/syntax/number.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

bool stands_for_number(Symbol symbol) { return is_number(symbol) || symbol == Symbol::constant; }
bool is_logical(Symbol symbol) { return is_comparison(symbol) || symbol == Symbol::and_ || symbol == Symbol::or_; }

bool ends_expression(Symbol symbol) {
  return symbol == Symbol::end || symbol == Symbol::semicolon ||
         (is_reserved(symbol) && !(symbol >= Symbol::and_ && symbol <= Symbol::sumc));
}

bool ends_operand(Symbol symbol) {
  return (symbol >= Symbol::name && symbol <= Symbol::string) || symbol == Symbol::close ||
         symbol == Symbol::close_bracket || symbol == Symbol::dollar;
}

struct Infix {
  Kind kind;
  Level level;
};

std::optional<Infix> infix_of(Symbol symbol) {
  switch (symbol) {
  case Symbol::or_: return Infix{Kind::logical_or, Level::disjunction};
  case Symbol::and_: return Infix{Kind::logical_and, Level::conjunction};
  case Symbol::equal: return Infix{Kind::equal, Level::comparison};
  case Symbol::not_equal: return Infix{Kind::not_equal, Level::comparison};
  case Symbol::less: return Infix{Kind::less, Level::comparison};
  case Symbol::less_equal: return Infix{Kind::less_equal, Level::comparison};
  case Symbol::greater: return Infix{Kind::greater, Level::comparison};
  case Symbol::greater_equal: return Infix{Kind::greater_equal, Level::comparison};
  case Symbol::plus: return Infix{Kind::add, Level::sum};
  case Symbol::minus: return Infix{Kind::subtract, Level::sum};
  case Symbol::star: return Infix{Kind::multiply, Level::product};
  case Symbol::slash: return Infix{Kind::divide, Level::product};
  case Symbol::caret: return Infix{Kind::power, Level::power};
  default: return std::nullopt;
  }
}

/// ACROSS is a name unless an operand follows it. A sign or a parenthesis could also follow a name, so then the call
/// must have a `_` too, or if the word is in capitals, a parameter that may bring one.
bool is_at_across(const Tokens& tokens) {
  if (!tokens.at_word("ACROSS")) return false;
  Lexer lexer = tokens.ahead();
  Token token = lexer.next();
  const Symbol symbol = token.symbol;
  if (symbol != Symbol::open && symbol != Symbol::minus && symbol != Symbol::plus)
    return symbol == Symbol::name || symbol == Symbol::not_ || symbol == Symbol::tilde || symbol == Symbol::dollar ||
           stands_for_number(symbol) || aggregate_of(symbol);
  for (int depth = 1; depth > 0 && !ends_expression(token.symbol); token = lexer.next()) {
    if (token.symbol == Symbol::underscore || (tokens.names_number(token) && tokens.text(tokens.current()) == "ACROSS"))
      return true;
    depth += token.symbol == Symbol::open ? 1 : token.symbol == Symbol::close ? -1 : 0;
  }
  return false;
}

NodeId parse_index_atom(Tokens& tokens, plan::Plan& plan) {
  const Location location = tokens.current().location;
  if (tokens.accept(Symbol::dollar)) return plan.create(Kind::ordinal, location);
  if (tokens.names_number(tokens.current())) {
    const NodeId parameter = plan.create(Kind::parameter, location);
    plan.set(parameter, Key::name, tokens.text(tokens.take()));
    return parameter;
  }
  if (tokens.at(Symbol::minus))
    tokens.fail("an index", {},
                {"an index counts from 0 within a record; for the record before, use FROM x>1 or FROM x@(1,2)"});
  if (!at_integer(tokens))
    tokens.fail("an index", {}, {"an index counts from 0, and is made of whole numbers, '$', '+', '-' and '*'"});
  return make_constant(plan, location, Type::integer, read_integer(tokens, "index"));
}

} // namespace

void expect_closing(Tokens& tokens, const OperatorStack& stack) {
  if (tokens.accept(Symbol::close)) return;
  const Token& head = stack.group().head;
  tokens.fail(head.symbol == Symbol::open ? "')'" : fmt::format("')' to close '{}('", abridged(tokens.text(head), 40)));
}

NodeId parse_index(Tokens& tokens, plan::Plan& plan, OperatorStack& stack) {
  stack.open(tokens.previous());
  for (;;) {
    while (tokens.at(Symbol::open)) stack.open(tokens.take());
    stack.push(parse_index_atom(tokens, plan));
    while (stack.group().head.symbol == Symbol::open && tokens.accept(Symbol::close)) stack.close();
    if (!tokens.at(Symbol::plus) && !tokens.at(Symbol::minus) && !tokens.at(Symbol::star)) break;
    const Infix infix = *infix_of(tokens.current().symbol);
    stack.infix(infix.kind, infix.level, tokens.take().location);
  }
  if (stack.group().head.symbol == Symbol::open) tokens.fail("')'");
  tokens.expect(Symbol::close_bracket, "']'");
  stack.close();
  return stack.pop();
}

NodeId ExpressionParser::parse(Start start, bool in_call) {
  stack_.start(in_call);
  next_ = start;
  has_division_ = false;
  do parse_operand();
  while (parse_operator());
  const NodeId expression = stack_.finish();
  if (has_division_) mark_written_fractions(expression);
  return expression;
}

/// `NOT a + 1` is a sum, in which NOT takes only a, whereas in `NOT a + 1 > 0` it takes everything. So this looks ahead
/// for a comparison, AND or OR in the same parentheses. It notes those of the inner ones too, to read the text once.
bool ExpressionParser::is_at_test() {
  if (next_ != Start::either) return next_ == Start::test;
  const std::uint32_t start = tokens_.previous().location.offset;
  if (start >= scanned_) {
    tests_.clear();
    std::vector<std::uint32_t> starts{start};
    Lexer lexer = tokens_.ahead();
    for (Symbol before = Symbol::not_; !starts.empty();) {
      const Token token = lexer.next();
      scanned_ = token.location.offset;
      // A name right after an operand is a word that is not reserved, such as DEFINE or WHILE.
      const bool is_next_clause = starts.size() == 1 && token.symbol == Symbol::name && ends_operand(before);
      if (ends_expression(token.symbol) || is_next_clause) break;
      before = token.symbol;
      if (is_logical(token.symbol)) tests_.insert(starts.back());
      if (token.symbol == Symbol::close || token.symbol == Symbol::comma) starts.pop_back();
      if (token.symbol == Symbol::open || (token.symbol == Symbol::comma && !starts.empty()))
        starts.push_back(scanned_);
    }
  }
  return tests_.contains(start);
}

void ExpressionParser::parse_operand() {
  while (parse_prefix()) continue;
  const bool has_no_arguments = tokens_.at(Symbol::close) && tokens_.previous().symbol == Symbol::open &&
                                stack_.open_groups() != 0 && stack_.group().head.symbol == Symbol::name;
  if (!has_no_arguments) stack_.push(parse_atom());
}

/// Takes a sign, or whatever opens a group.
bool ExpressionParser::parse_prefix() {
  const Symbol symbol = tokens_.current().symbol;
  const auto sign = [this](std::optional<Kind> kind) {
    stack_.prefix(kind, Level::sign, tokens_.take().location);
    next_ = Start::value;
  };
  if (symbol == Symbol::open) {
    stack_.open(tokens_.take());
    next_ = Start::either;
  } else if (symbol == Symbol::not_ && is_at_test()) {
    stack_.prefix(Kind::logical_not, Level::negation, tokens_.take().location);
    next_ = Start::test;
  } else if (symbol == Symbol::not_) {
    sign(Kind::logical_not);
  } else if (symbol == Symbol::tilde) {
    sign(Kind::complement);
  } else if (symbol == Symbol::plus) {
    sign(std::nullopt);
  } else if (symbol == Symbol::minus && !stands_for_number(tokens_.after_sign())) {
    sign(Kind::negate);
  } else if ((symbol == Symbol::name || aggregate_of(symbol)) && tokens_.ahead().next().symbol == Symbol::open) {
    stack_.open(tokens_.take());
    tokens_.take();
    next_ = Start::either;
    accept_across();
  } else {
    return false;
  }
  return true;
}

void ExpressionParser::accept_across() {
  if (!is_at_across(tokens_)) return;
  if (tokens_.ahead().next().symbol == Symbol::not_) next_ = is_at_test() ? Start::test : Start::value;
  tokens_.take();
  stack_.mark_across();
}

NodeId ExpressionParser::parse_atom() {
  const Token token = tokens_.current();
  if (token.symbol == Symbol::name) return parse_reference();
  if (at_list(tokens_)) return read_list_value(tokens_, plan_, stack_.group().in_call);
  if (stands_for_number(tokens_.after_sign())) return read_value(tokens_, plan_, stack_.group().in_call);
  if (token.symbol == Symbol::string)
    return make_constant(plan_, token.location, Type::string, std::string_view(read_string(tokens_, "text")));
  if (tokens_.accept(Symbol::dollar)) return plan_.create(Kind::ordinal, token.location);
  const std::optional<Aggregate> aggregate = aggregate_of(token.symbol);
  if (!aggregate) fail_at_operand();
  const NodeId reducer = plan_.create(Kind::bare_reducer, tokens_.take().location);
  plan_.set(reducer, Key::aggregate, static_cast<std::int64_t>(*aggregate));
  return reducer;
}

NodeId ExpressionParser::parse_reference() {
  const Token name = tokens_.take();
  const NodeId reference =
      plan_.create(tokens_.parameter(name) != nullptr ? Kind::parameter : Kind::reference, name.location);
  plan_.set(reference, Key::name, tokens_.text(name));
  if (tokens_.accept(Symbol::dot)) {
    if (tokens_.at(Symbol::star)) fail_at_operand();
    if (aggregate_of(tokens_.current().symbol))
      tokens_.fail("a field name", {},
                   {fmt::format("{} is a reserved word; read a reducer's result by position, as in {}[0]",
                                tokens_.quoted(tokens_.current()), abridged(tokens_.text(name), 40))});
    const Token field = tokens_.expect_name("a field name");
    plan_.set(reference, Key::field, tokens_.text(field));
    if (tokens_.at(Symbol::open_bracket))
      tokens_.fail_at(tokens_.current().location, "a field that is named with its stream takes no index",
                      {fmt::format("write {}[k] for an element of the array, or {}[k] for a slot of the stream",
                                   abridged(tokens_.text(field), 40), abridged(tokens_.text(name), 40))});
  } else if (tokens_.accept(Symbol::open_bracket)) {
    if (tokens_.at(Symbol::underscore)) {
      plan_.append(reference, plan_.create(Kind::each, tokens_.take().location));
      if (!tokens_.accept(Symbol::close_bracket))
        tokens_.fail("']'", {}, {"'_' is a whole index and takes no arithmetic"});
    } else {
      plan_.append(reference, parse_index(tokens_, plan_, stack_));
    }
  }
  plan_.set_location(reference, tokens_.since(name.location));
  return reference;
}

void ExpressionParser::fail_at_operand() const {
  const Symbol found = tokens_.current().symbol;
  const Symbol before = tokens_.previous().symbol;
  Help help = tokens_.reserved_word_help();
  if (found == Symbol::star && before == Symbol::open) {
    help = {"an argument is an expression, such as a field's name; to use each slot in turn, write a[_]",
            "to count records, write count(index())"};
  } else if (found == Symbol::star) {
    help = {before == Symbol::star ? "a power is written with '^', as in x^2"
                                   : "a star must be the whole list; to use each slot in an expression, write a[_]"};
  } else if (before == Symbol::less && found == Symbol::greater) {
    help = {"the test for inequality is '!='"};
  } else if (before == Symbol::equal && is_comparison(found)) {
    help = {"the '=' comes last in '<=' and '>='"};
  } else if (before == Symbol::comma && found == Symbol::stream) {
    help = {"remove the last comma"};
  } else if (type_named_by(found) && tokens_.ahead().next().symbol == Symbol::open) {
    help = {"the conversions are to_integer, to_float, to_double and to_string"};
  }
  tokens_.fail("an expression", {}, std::move(help));
}

/// Takes any closing parentheses, then an operator. False at the end of the expression.
bool ExpressionParser::parse_operator() {
  for (;; parse_closing()) {
    if (const std::optional<Infix> infix = infix_of(tokens_.current().symbol)) {
      if (infix->level == Level::comparison && stack_.is_comparing())
        tokens_.fail_at(tokens_.current().location, "comparisons do not chain", {"write a < x AND x < b"});
      stack_.infix(infix->kind, infix->level, tokens_.take().location);
      next_ = infix->level <= Level::conjunction ? Start::test : Start::value;
      has_division_ |= infix->kind == Kind::divide;
      return true;
    }
    if (tokens_.at(Symbol::percent)) tokens_.fail("an operator", {}, {"for the remainder, write mod(a, b)"});
    if (stack_.open_groups() == 0) return false;
    if (stack_.group().head.symbol == Symbol::name && tokens_.accept(Symbol::comma)) {
      stack_.separate();
      next_ = Start::either;
      return true;
    }
  }
}

void ExpressionParser::parse_closing() {
  const Token head = stack_.group().head;
  const std::optional<Aggregate> aggregate = aggregate_of(head.symbol);
  if (aggregate && tokens_.at(Symbol::comma))
    tokens_.fail(
        "':' or ')'", {},
        {fmt::format("{0} folds records, as in {0}(expression : 10)", name_of(*aggregate)) +
         (*aggregate <= Aggregate::max ? "; to choose between two values, write least(a, b) or greatest(a, b)" : "")});
  if (const Signature* const called = tokens_.definition(head)) return close_definition_call(*called);
  const bool is_across = stack_.group().is_across;
  if (is_across && tokens_.at(Symbol::colon))
    tokens_.fail("')'", {},
                 {"ACROSS folds the slots of one record, so it takes no width; to fold records too, write "
                  "mean(mean(ACROSS x[_]) : 10)"});
  std::optional<Width> width;
  if (head.symbol != Symbol::open && tokens_.accept(Symbol::colon)) width = read_window(tokens_, plan_);
  if (width && tokens_.at(Symbol::comma))
    tokens_.fail("')'", {}, {"the width comes after the last argument, as in quantile(x, 0.9 : 100)"});
  expect_closing(tokens_, stack_);

  if (head.symbol == Symbol::open) {
    stack_.close();
  } else if (aggregate) {
    const Kind kind = !width ? Kind::bare_reducer : width->is_range() ? Kind::aggregate_call : Kind::aggregate;
    const NodeId made = stack_.close_as(is_across ? Kind::across_call : kind, tokens_.since(head.location));
    plan_.set(made, Key::aggregate, static_cast<std::int64_t>(*aggregate));
    if (width) width->put_on(plan_, made, Key::rows);
  } else {
    const NodeId call = stack_.close_as(is_across ? Kind::across_call : Kind::call, head.location);
    plan_.set(call, Key::name, tokens_.text(head));
    if (width) width->put_on(plan_, call, Key::length);
  }
}

void ExpressionParser::close_definition_call(const Signature& called) {
  const Token head = stack_.group().head;
  if (stack_.group().is_across)
    tokens_.fail_at(head.location, fmt::format("{} is a definition, so it takes no ACROSS", tokens_.quoted(head)),
                    {"write ACROSS in its body, as in DEFINE centre(x) = mean(ACROSS x), and call centre(a[_])"});
  if (tokens_.at(Symbol::colon))
    tokens_.fail_at(tokens_.current().location, fmt::format("{} takes no width after ':'", tokens_.quoted(head)),
                    {"a definition is given a width as it is any other argument, after a comma"});
  expect_closing(tokens_, stack_);
  const NodeId call = stack_.close_as(Kind::definition_call, head.location);
  plan_.set(call, Key::name, tokens_.text(head));
  plan_.set(call, Key::definition, called.number);
}

/// Records how a division such as 1/3 was written. As a setting it is a third, but elsewhere it is 0, and a pass warns
/// of that once it knows which. 1/4s gets its spelling too, since as the argument of a definition it may become a
/// width.
void ExpressionParser::mark_written_fractions(NodeId expression) const {
  plan_.for_each(expression, [this](NodeId node) {
    if (plan_.kind(node) != Kind::divide) return;
    // Anything but an INTEGER literal reads as 0.
    const std::span<const NodeId> terms = plan_.operands(node);
    const std::int64_t dividend = plan_.integer(terms[0], Key::value);
    const std::int64_t divisor = plan_.integer(terms[1], Key::value);
    if (plan_.has(terms[1], Key::in_seconds) && plan_.kind(terms[0]) == Kind::constant) {
      const std::string_view below = tokens_.text(plan_.location(terms[1]));
      if (below.substr(below.find_first_not_of("0123456789")) == "s")
        plan_.set(node, Key::spelling, std::string_view(fmt::format("{}/{}", dividend, below)));
    }
    if (divisor == 0 || dividend % divisor == 0) return;
    plan_.set_location(node, spanning(plan_.location(terms[0]), plan_.location(terms[1])));
    plan_.set(node, Key::spelling, std::string_view(fmt::format("{}/{}", dividend, divisor)));
  });
}

} // namespace rql::syntax
