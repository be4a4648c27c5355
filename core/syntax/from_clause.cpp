#include "core/syntax/from_clause.hpp"

#include <limits>

#include <fmt/core.h>

#include "core/syntax/literals.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

constexpr auto reducers = {Symbol::min, Symbol::max, Symbol::avg, Symbol::sumc};

std::optional<Kind> postfix_of(Symbol symbol) {
  switch (symbol) {
  case Symbol::greater: return Kind::shift;
  case Symbol::minus: return Kind::decimate;
  case Symbol::ampersand: return Kind::deinterleave_left;
  case Symbol::percent: return Kind::deinterleave_right;
  case Symbol::at: return Kind::slide;
  case Symbol::dot: return Kind::reduce;
  default: return std::nullopt;
  }
}

bool may_follow_from(Symbol symbol) {
  return symbol == Symbol::end || symbol == Symbol::semicolon || symbol == Symbol::file ||
         symbol == Symbol::retention || symbol == Symbol::volatile_ || symbol == Symbol::persistent ||
         symbol == Symbol::storage;
}

/// Prose may hold such words too, but not in capitals.
bool is_at_clause(const Tokens& tokens) {
  const std::string_view word = tokens.text(tokens.current());
  return word == "WHERE" || word == "WHILE" || tokens.at_word("EVERY");
}

} // namespace

NodeId FromParser::parse() {
  stack_.start();
  do parse_operand();
  while (parse_operator());
  return stack_.finish();
}

void FromParser::parse_operand() {
  while (tokens_.at(Symbol::open) || aggregate_of(tokens_.current().symbol) ||
         (tokens_.at(Symbol::name) && tokens_.ahead().next().symbol == Symbol::open)) {
    const Token head = tokens_.take();
    stack_.open(head);
    if (head.symbol != Symbol::open) tokens_.expect(Symbol::open, "'(' after the reducer");
    // A call that begins with no stream, and has none later, is complete.
    if (tokens_.definition(head) != nullptr && !parse_arguments(false)) return parse_closing();
  }
  if (tokens_.at(Symbol::select) && tokens_.previous().symbol == Symbol::open)
    tokens_.fail("a stream name", {}, {"queries do not nest; give the inner SELECT a STREAM name and use that here"});
  if (tokens_.at(Symbol::string))
    tokens_.fail("a stream name", {}, {"a file becomes a stream by DECLARE; 'rql declare FILE' writes that statement"});
  const Token name = tokens_.expect_name("a stream name");
  Signature::Parameter* const parameter = tokens_.parameter(name);
  const NodeId read = plan_.create(parameter != nullptr ? Kind::stream_parameter : Kind::read, name.location);
  plan_.set(read, parameter != nullptr ? Key::name : Key::stream, tokens_.text(name));
  if (parameter != nullptr) parameter->is_stream = true;
  if (tokens_.accept(Symbol::open_bracket)) {
    plan_.append(read, parse_index(tokens_, plan_, stack_));
    plan_.set_location(read, tokens_.since(name.location));
  }
  stack_.push(read);
}

/// Takes any postfix operators and closing parentheses, then a `+`, a `#`, or a comma before a stream. False at the end
/// of the clause.
bool FromParser::parse_operator() {
  for (;;) {
    warn_of_dropped_operand();
    if (parse_postfix()) continue;
    if (tokens_.at(Symbol::plus) || tokens_.at(Symbol::hash)) {
      const bool is_join = tokens_.at(Symbol::plus);
      stack_.infix(is_join ? Kind::join : Kind::interleave, is_join ? Level::sum : Level::product,
                   tokens_.take().location);
      return true;
    }
    if (tokens_.at(Symbol::comma) && (stack_.open_groups() == 0 || stack_.group().head.symbol != Symbol::name))
      tokens_.fail("a stream operator", {}, {"to put two streams side by side, write a + b"});
    if (stack_.open_groups() == 0) return false;
    if (stack_.group().head.symbol == Symbol::name) {
      stack_.separate();
      if (tokens_.accept(Symbol::comma) && parse_arguments(true)) return true;
    }
    parse_closing();
  }
}

/// Takes arguments of the innermost call for as long as they are values. True if it stops before one that is a stream,
/// which only a definition has after its first.
bool FromParser::parse_arguments(bool has_comma) {
  const Signature* const called = tokens_.definition(stack_.group().head);
  if (!has_comma && tokens_.at(Symbol::close)) return false;
  do {
    const std::size_t position = stack_.separated();
    if (called != nullptr && position < called->parameters.size() && called->parameters[position].is_stream)
      return true;
    stack_.push(settings_.parse_setting());
  } while (tokens_.accept(Symbol::comma));
  return false;
}

void FromParser::parse_closing() {
  const Token head = stack_.group().head;
  if (head.symbol != Symbol::open && tokens_.at(Symbol::colon))
    tokens_.fail("')'", {},
                 {head.symbol == Symbol::name
                      ? "a function with a width goes in the SELECT list"
                      : "in FROM a reducer folds the slots of one record; one with a width goes in the SELECT list"});
  expect_closing(tokens_, stack_);

  if (const std::optional<Aggregate> aggregate = aggregate_of(head.symbol)) {
    plan_.set(stack_.close_as(Kind::reduce, tokens_.since(head.location)), Key::aggregate,
              static_cast<std::int64_t>(*aggregate));
  } else if (head.symbol == Symbol::name) {
    const Signature* const called = tokens_.definition(head);
    const NodeId call = stack_.close_as(called != nullptr ? Kind::select_call : Kind::operator_call, head.location);
    plan_.set(call, Key::name, tokens_.text(head));
    if (called != nullptr) plan_.set(call, Key::definition, called->number);
  } else {
    stack_.close();
  }
}

bool FromParser::parse_postfix() {
  const std::optional<Kind> kind = postfix_of(tokens_.current().symbol);
  if (!kind) return false;
  if (tokens_.source().substr(tokens_.current().location.offset).starts_with("--")) tokens_.fail("a stream operator");
  const Location start = tokens_.take().location;
  const NodeId node = plan_.create(*kind, start, {stack_.pop()});
  switch (*kind) {
  case Kind::shift:
    if (accept_parameter(node, Key::distance)) break;
    if (!at_integer(tokens_))
      tokens_.fail("a whole number with no sign", {}, {"a shift counts records, not seconds, and can only look back"});
    plan_.set(node, Key::distance, read_integer(tokens_, "shift"));
    break;
  case Kind::slide: parse_slide(node); break;
  case Kind::reduce: parse_dotted_reducer(node); break;
  default:
    if (accept_parameter(node, Key::interval)) break;
    if (tokens_.at(Symbol::name))
      tokens_.fail(
          "an interval in seconds", {},
          {"in FROM this operator changes the rate; to compute with two streams, join them with '+' and do the "
           "arithmetic in the SELECT list"});
    // As in resample(a-2, 3), whose settings follow.
    const bool is_in_call = stack_.open_groups() > 0 && stack_.group().head.symbol == Symbol::name;
    plan_.set(node, Key::interval, read_interval(tokens_, is_in_call));
  }
  plan_.set_location(node, tokens_.since(start));
  stack_.push(node);
  return true;
}

bool FromParser::accept_parameter(NodeId node, Key key) {
  const NodeId number = read_named_number(tokens_, plan_);
  if (number != NodeId::none) plan_.set(node, key, number);
  return number != NodeId::none;
}

void FromParser::parse_slide(NodeId slide) {
  const auto expect = [this](Symbol sign, std::string_view wanted) {
    if (!tokens_.accept(sign)) tokens_.fail(wanted, {}, {"a window is written @(step, length), as in a@(1,25)"});
  };
  expect(Symbol::open, "'('");
  if (!accept_parameter(slide, Key::step)) plan_.set(slide, Key::step, read_positive(tokens_, "window step"));
  expect(Symbol::comma, "','");
  if (accept_parameter(slide, Key::length)) return expect(Symbol::close, "')'");
  const std::int64_t length = read_signed(tokens_, "window length");
  if (const Token& last = tokens_.previous(); length == 0)
    tokens_.messages().error(
        last.location,
        last.symbol == Symbol::constant
            ? fmt::format("constant {} must be greater than zero as a window length", abridged(tokens_.text(last), 40))
            : "The window length must be greater than zero");
  if (-length > std::numeric_limits<std::int32_t>::max())
    tokens_.messages().error(tokens_.previous().location, fmt::format("The window length {} is out of range", length));
  plan_.set(slide, Key::length, length);
  expect(Symbol::close, "')'");
}

void FromParser::parse_dotted_reducer(NodeId reducer) {
  const Location dot = tokens_.previous().location;
  const std::optional<Aggregate> aggregate = aggregate_of(tokens_.current().symbol);
  if (!aggregate)
    tokens_.fail("MIN, MAX, AVG or SUMC", reducers, {"fields are chosen in the SELECT list; FROM takes whole streams"});
  plan_.set(reducer, Key::aggregate, static_cast<std::int64_t>(*aggregate));
  const Token keyword = tokens_.take();
  const NodeId operand = plan_.operands(reducer).front();
  tokens_.messages().warning(
      tokens_.since(dot), fmt::format("'.{}' is deprecated", tokens_.text(keyword)),
      {fmt::format("write {}({})", name_of(*aggregate),
                   plan_.kind(operand) == Kind::read ? abridged(tokens_.text(plan_.location(operand)), 40) : "...")});
}

void FromParser::warn_of_dropped_operand() {
  const Location line = tokens_.current().dropped_line;
  if (line.size == 0 || !continues_from(line)) return;
  tokens_.messages().warning(line, "this line is a comment, since it starts with '#', and not part of the FROM above",
                             {"to interleave, put the '#' at the end of the line above; to comment, write '//'"});
}

bool FromParser::continues_from(Location line) {
  if (!scratch_) scratch_ = std::make_unique<plan::Plan>(SourceText{});
  Messages ignored;
  Tokens trial(tokens_.source(), Lexer(tokens_.source(), {line.offset + 1, line.size - 1}), ignored,
               tokens_.constants());
  if (!trial.at(Symbol::name) && !trial.at(Symbol::open) && !aggregate_of(trial.current().symbol)) return false;
  try {
    const NodeId operand = FromParser(trial, *scratch_).parse();
    // Prose such as "# gain(dB)" looks like a call.
    const bool is_prose = scratch_->kind(operand) == Kind::operator_call && scratch_->operands(operand).size() == 1;
    scratch_->erase(operand);
    if (is_prose) return false;
  } catch (const Abandoned&) {
    return false;
  }
  return may_follow_from(trial.current().symbol) || is_at_clause(trial) ||
         (trial.at(Symbol::close) && stack_.open_groups() != 0);
}

} // namespace rql::syntax
