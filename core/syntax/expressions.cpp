#include "core/syntax/expressions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/syntax/literals.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

bool is_number(Symbol symbol) { return symbol == Symbol::integer || symbol == Symbol::decimal; }
bool is_logical(Symbol symbol) { return is_comparison(symbol) || symbol == Symbol::and_ || symbol == Symbol::or_; }

bool ends_condition(Symbol symbol) {
  return symbol == Symbol::end || (is_reserved(symbol) && !(symbol >= Symbol::and_ && symbol <= Symbol::sumc));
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

NodeId make_constant(plan::Plan& plan, Location location, Type type, const plan::Value& value) {
  const NodeId constant = plan.create(Kind::constant, location);
  plan.set(constant, Key::value, value);
  plan.set(constant, Key::type, static_cast<std::int64_t>(type));
  return constant;
}

NodeId parse_index_atom(Tokens& tokens, plan::Plan& plan) {
  const Location location = tokens.current().location;
  if (tokens.accept(Symbol::dollar)) return plan.create(Kind::ordinal, location);
  if (tokens.at(Symbol::minus))
    tokens.fail("an index", {},
                {"an index counts from 0 within a record; for the record before, use FROM x>1 or FROM x@(1,2)"});
  if (!tokens.at(Symbol::integer))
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

NodeId ExpressionParser::parse_condition() {
  find_parenthesised_conditions();
  return parse(true);
}

NodeId ExpressionParser::parse(bool is_condition) {
  stack_.start(is_condition);
  at_test_ = is_condition;
  has_division_ = false;
  do parse_operand();
  while (parse_operator());
  const NodeId expression = stack_.finish();
  if (has_division_) warn_of_integer_divisions(expression);
  return expression;
}

/// `(NOT a + 1)` is a sum, in which NOT takes only a, whereas in `(NOT a + 1 > 0)` it takes everything. So what a
/// parenthesis holds must be known when it opens.
void ExpressionParser::find_parenthesised_conditions() {
  condition_parentheses_.clear();
  std::vector<std::uint32_t> open;
  std::size_t known = 0;
  Lexer lexer = tokens_.ahead();
  for (Token token = tokens_.current(); !ends_condition(token.symbol); token = lexer.next()) {
    if (token.symbol == Symbol::open) open.push_back(token.location.offset);
    if (token.symbol == Symbol::close && !open.empty()) open.pop_back();
    if (std::ssize(open) > limits::nesting) return;
    known = std::min(known, open.size());
    while (is_logical(token.symbol) && known < open.size()) condition_parentheses_.push_back(open[known++]);
  }
}

void ExpressionParser::parse_operand() {
  while (parse_prefix()) continue;
  stack_.push(parse_atom());
  at_test_ = after_condition_ = false;
}

/// Takes a sign, or whatever opens a group.
bool ExpressionParser::parse_prefix() {
  const Symbol symbol = tokens_.current().symbol;
  const auto sign = [this](std::optional<Kind> kind) {
    stack_.prefix(kind, Level::sign, tokens_.take().location);
    at_test_ = false;
  };
  if (symbol == Symbol::open) {
    at_test_ = at_test_ && std::ranges::binary_search(condition_parentheses_, tokens_.current().location.offset);
    stack_.open(tokens_.take(), at_test_);
  } else if (symbol == Symbol::not_ && at_test_) {
    stack_.prefix(Kind::logical_not, Level::negation, tokens_.take().location);
  } else if (symbol == Symbol::not_) {
    sign(Kind::logical_not);
  } else if (symbol == Symbol::tilde) {
    sign(Kind::complement);
  } else if (symbol == Symbol::plus) {
    sign(std::nullopt);
  } else if (symbol == Symbol::minus && !is_number(tokens_.ahead().next().symbol)) {
    sign(Kind::negate);
  } else if ((symbol == Symbol::name || aggregate_of(symbol)) && tokens_.ahead().next().symbol == Symbol::open) {
    stack_.open(tokens_.take());
    tokens_.take();
    at_test_ = false;
  } else {
    return false;
  }
  return true;
}

NodeId ExpressionParser::parse_atom() {
  const Token token = tokens_.current();
  if (token.symbol == Symbol::name) return parse_reference();
  if (token.symbol == Symbol::minus || is_number(token.symbol)) return parse_number();
  if (token.symbol == Symbol::string)
    return make_constant(plan_, token.location, Type::string, std::string_view(read_string(tokens_, "text")));
  if (tokens_.accept(Symbol::dollar)) return plan_.create(Kind::ordinal, token.location);
  const std::optional<Aggregate> aggregate = aggregate_of(token.symbol);
  if (!aggregate) fail_at_operand();
  const NodeId reducer = plan_.create(Kind::bare_reducer, tokens_.take().location);
  plan_.set(reducer, Key::aggregate, static_cast<std::int64_t>(*aggregate));
  return reducer;
}

NodeId ExpressionParser::parse_number() {
  const Token first = tokens_.current();
  const bool is_negative = first.symbol == Symbol::minus;
  const Token number = is_negative ? tokens_.ahead().next() : first;
  const Location location = spanning(first.location, number.location);
  if (number.symbol == Symbol::integer)
    return make_constant(plan_, location, Type::integer, read_signed(tokens_, "number"));
  const NodeId constant = make_constant(plan_, location, Type::float32, double{read_decimal(tokens_)});
  plan_.set(constant, Key::spelling,
            std::string_view(std::string(is_negative ? "-" : "").append(tokens_.text(number))));
  return constant;
}

NodeId ExpressionParser::parse_reference() {
  const Token name = tokens_.take();
  const NodeId reference = plan_.create(Kind::reference, name.location);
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
  if (found == Symbol::star) {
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
      check_operator(infix->level);
      stack_.infix(infix->kind, infix->level, tokens_.take().location);
      at_test_ = infix->level <= Level::conjunction;
      has_division_ |= infix->kind == Kind::divide;
      return true;
    }
    if (tokens_.at(Symbol::percent))
      tokens_.fail("an operator", {}, {"there is no remainder operator; for whole numbers, write a - a / b * b"});
    if (stack_.open_groups() == 0) return false;
    if (stack_.group().head.symbol == Symbol::name && tokens_.accept(Symbol::comma)) {
      stack_.separate();
      return true;
    }
  }
}

void ExpressionParser::check_operator(Level level) const {
  const Token& token = tokens_.current();
  if (level <= Level::comparison && !stack_.group().holds_condition)
    tokens_.fail_at(token.location,
                    fmt::format("{} makes a condition, but a value is needed here", tokens_.quoted(token)),
                    {"a condition stands only after a rule's WHEN; for 1 or 0 in a value, use IsZero or IsNonZero"});
  if (level >= Level::comparison && after_condition_)
    tokens_.fail_at(token.location, fmt::format("{} needs a value, but follows a condition", tokens_.quoted(token)),
                    {"conditions are combined with AND, OR and NOT"});
  if (level == Level::comparison && stack_.is_comparing())
    tokens_.fail_at(token.location, "comparisons do not chain", {"write a < x AND x < b"});
}

void ExpressionParser::parse_closing() {
  const Token head = stack_.group().head;
  const std::optional<Aggregate> aggregate = aggregate_of(head.symbol);
  if (aggregate && tokens_.at(Symbol::comma))
    tokens_.fail("':' or ')'", {}, {fmt::format("{0} folds records, as in {0}(expression : 10)", name_of(*aggregate))});
  std::optional<std::int64_t> width;
  if (head.symbol != Symbol::open && tokens_.accept(Symbol::colon)) width = read_integer(tokens_, "width");
  expect_closing(tokens_, stack_);

  after_condition_ = stack_.group().holds_condition;
  if (head.symbol == Symbol::open) {
    stack_.close();
  } else if (aggregate) {
    const NodeId made = stack_.close_as(width ? Kind::aggregate : Kind::bare_reducer, tokens_.since(head.location));
    plan_.set(made, Key::aggregate, static_cast<std::int64_t>(*aggregate));
    if (width) plan_.set(made, Key::rows, *width);
  } else {
    const NodeId call = stack_.close_as(Kind::call, head.location);
    plan_.set(call, Key::name, tokens_.text(head));
    if (width) plan_.set(call, Key::length, *width);
  }
}

void ExpressionParser::warn_of_integer_divisions(NodeId expression) const {
  plan_.for_each(expression, [this](NodeId node) {
    if (plan_.kind(node) != Kind::divide) return;
    // Anything but an INTEGER literal reads as 0.
    const std::span<const NodeId> terms = plan_.operands(node);
    const std::int64_t dividend = plan_.integer(terms[0], Key::value);
    const std::int64_t divisor = plan_.integer(terms[1], Key::value);
    if (divisor == 0 || dividend % divisor == 0) return;
    tokens_.messages().warning(
        spanning(plan_.location(terms[0]), plan_.location(terms[1])),
        fmt::format("{}/{} is an integer division, which gives {}", dividend, divisor, dividend / divisor),
        {fmt::format("write {}.0/{} for a FLOAT", dividend, divisor)});
  });
}

} // namespace rql::syntax
