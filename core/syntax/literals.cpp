#include "core/syntax/literals.hpp"

#include <limits>

#include <fmt/core.h>

#include "core/syntax/advice.hpp"
#include "core/syntax/constants.hpp"

namespace rql::syntax {
namespace {

using Form = Number::Form;

constexpr std::int64_t largest = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t longest_timeout = 86'400;

enum class Sign { any, not_negative, positive };

/// Reports a number that does not suit its place.
std::nullopt_t refuse(Tokens& tokens, const Number& number, std::string_view what, std::string_view why,
                      Help help = {}) {
  if (!number.constant.empty())
    help.insert(help.begin(), fmt::format("it makes the {} {}", what, abridged(number.text, 40)));
  tokens.messages().error(number.location, fmt::format("{} {}", number.subject(what), why), std::move(help));
  return std::nullopt;
}

std::nullopt_t refuse_type(Tokens& tokens, const Number& number, std::string_view what, std::string_view allowed) {
  tokens.messages().error(number.location, fmt::format("{} cannot be used in the {}", number.subject(what), what),
                          {fmt::format("its type is {}; here it must be {}", name_of(number.type), allowed)});
  return std::nullopt;
}

std::string integer_range() { return fmt::format("an INTEGER lies between {} and {}", -largest - 1, largest); }

std::optional<std::int64_t> as_integer(Tokens& tokens, const Number& number, std::string_view what, Sign sign) {
  if (number.type != Type::none && number.type != Type::integer)
    return refuse_type(tokens, number, what, "INTEGER, or have no type");
  if (number.type == Type::none && number.form != Form::whole) return refuse(tokens, number, what, "is not an integer");
  const plan::Value value = number.as(Type::integer);
  const auto* const whole = std::get_if<std::int64_t>(&value);
  if (whole == nullptr) return refuse(tokens, number, what, "is out of range", {integer_range()});
  if (sign == Sign::not_negative && *whole < 0) return refuse(tokens, number, what, "must not be negative");
  if (sign != Sign::positive || *whole > 0) return *whole;
  if (!number.constant.empty()) return refuse(tokens, number, what, "must be greater than zero");
  tokens.messages().error(number.location, fmt::format("The {} must be greater than zero", what));
  return std::nullopt;
}

std::int64_t read_whole(Tokens& tokens, std::string_view what, Sign sign) {
  const Symbol symbol = sign == Sign::any ? tokens.after_sign() : tokens.current().symbol;
  if (symbol == Symbol::integer) return as_integer(tokens, read_term(tokens), what, sign).value_or(1);
  if (symbol != Symbol::constant) {
    if (sign == Sign::any) tokens.accept(Symbol::minus);
    tokens.fail(fmt::format("a whole number{} for the {}", tokens.at(Symbol::minus) ? " with no sign" : "", what), {},
                symbol == Symbol::duration ? Help{duration_help} : Help());
  }
  const std::optional<Number> number = tokens.constants().read(tokens);
  return number ? as_integer(tokens, *number, what, sign).value_or(1) : 1;
}

/// A literal or a constant. Empty after an error.
std::optional<Number> read_seconds(Tokens& tokens, std::string_view wanted, bool comma_may_follow = false) {
  if (tokens.after_sign() != Symbol::constant) {
    Number number = read_literal(tokens, wanted);
    if (!comma_may_follow && tokens.at(Symbol::comma) && tokens.ahead().next().symbol == Symbol::integer)
      tokens.fail_at(tokens.current().location, "a decimal is written with a point, as in 0.5");
    return number;
  }
  std::optional<Number> number = tokens.constants().read(tokens);
  if (tokens.at(Symbol::slash))
    tokens.fail_at(tokens.current().location, "a constant cannot be a term of a fraction", {whole_fraction_help});
  return number;
}

std::optional<Fraction> as_seconds(Tokens& tokens, const Number& number, std::string_view what, Sign sign) {
  if (number.type != Type::none && number.type != Type::integer && number.type != Type::rational)
    return refuse_type(tokens, number, what, "INTEGER or RATIONAL, or have no type");
  if (number.has_zero_denominator) return refuse(tokens, number, what, "has a zero denominator");
  if (number.exact == Fraction(0) ? sign == Sign::positive : number.is_negative() && sign != Sign::any)
    return refuse(tokens, number, what, sign == Sign::positive ? "must be greater than zero" : "must not be negative");
  if (number.exact && number.exact->is_small()) return number.exact;
  return refuse(
      tokens, number, what, "is out of range",
      {fmt::format("a time is an exact fraction of a second, such as 1/360, and neither term may exceed {}", largest)});
}

struct Refusal {
  std::string message;
  std::string help;
};

/// Why a number is no constant of its type in an expression.
Refusal refusal_of(const Number& number) {
  const std::string subject = number.subject("number");
  const std::string shown = abridged(number.text, 40);
  switch (number.form) {
  case Form::whole: return {subject + " is out of range", integer_range()};
  case Form::decimal:
    return {subject + " is out of range for a FLOAT",
            number.constant.empty()
                ? fmt::format("a decimal is a FLOAT unless it stands beside a DOUBLE; write to_double({})", shown)
                : fmt::format("a decimal is a FLOAT; write LET {} : DOUBLE = {}", number.constant.substr(1), shown)};
  case Form::fraction:
    return {subject + " is a fraction, which an expression has no literal for",
            fmt::format("give it a type, as in LET {} : RATIONAL = {}", number.constant.substr(1), shown)};
  case Form::duration: break;
  }
  return {fmt::format("{} is a duration, which an expression has no literal for",
                      number.constant.empty() ? shown : subject),
          fmt::format("{}; elsewhere write a number of seconds", duration_help)};
}

} // namespace

std::int64_t read_integer(Tokens& tokens, std::string_view what) {
  return read_whole(tokens, what, Sign::not_negative);
}
std::int64_t read_positive(Tokens& tokens, std::string_view what) { return read_whole(tokens, what, Sign::positive); }
std::int64_t read_signed(Tokens& tokens, std::string_view what) { return read_whole(tokens, what, Sign::any); }

std::int64_t read_size(Tokens& tokens, std::string_view what) {
  return tokens.at(Symbol::constant) ? read_positive(tokens, what) : read_integer(tokens, what);
}

plan::NodeId read_named_number(Tokens& tokens, plan::Plan& plan) {
  if (!tokens.has_named_numbers()) return plan::NodeId::none;
  Lexer lexer = tokens.ahead();
  const Token first = tokens.at(Symbol::minus) ? lexer.next() : tokens.current();
  const auto is_term = [&](const Token& token) {
    return is_number(token.symbol) || token.symbol == Symbol::constant || tokens.names_number(token);
  };
  const bool has_slash = lexer.next().symbol == Symbol::slash;
  const Token second = lexer.next();
  const bool is_fraction = has_slash && is_term(second);
  if (!is_term(first) || !(tokens.names_number(first) || (is_fraction && tokens.names_number(second))))
    return plan::NodeId::none;

  const auto read_one = [&] {
    if (!tokens.at(Symbol::name)) return read_value(tokens, plan, true);
    const plan::NodeId parameter = plan.create(Kind::parameter, tokens.current().location);
    plan.set(parameter, Key::name, tokens.text(tokens.take()));
    return parameter;
  };
  const Location start = tokens.current().location;
  const bool is_negated = tokens.accept(Symbol::minus);
  plan::NodeId number = read_one();
  if (is_fraction) {
    tokens.take();
    const plan::NodeId divisor = read_one();
    number = plan.create(Kind::divide, tokens.since(first.location), {number, divisor});
  }
  return is_negated ? plan.create(Kind::negate, tokens.since(start), {number}) : number;
}

void Width::put_on(plan::Plan& plan, plan::NodeId node, Key key) const {
  duration ? plan.set(node, Key::duration, *duration) : plan.set(node, key, records);
  if (!is_range()) return;
  plan.set(node, Key::earliest, earliest);
  plan.set(node, Key::latest, latest);
}

Width read_width(Tokens& tokens, plan::Plan& plan, std::string_view what) {
  if (const plan::NodeId named = read_named_number(tokens, plan); named != plan::NodeId::none) return {named};
  const bool is_fraction = tokens.at(Symbol::integer) && tokens.ahead().next().symbol == Symbol::slash;
  if (tokens.at(Symbol::integer) && !is_fraction) return {read_size(tokens, what)};
  const std::string wanted = fmt::format("a whole number of records or a duration for the {}", what);
  if (tokens.at(Symbol::minus)) tokens.fail(wanted + ", with no sign");
  const std::optional<Number> number =
      tokens.at(Symbol::constant) ? tokens.constants().read(tokens) : read_literal(tokens, wanted);
  if (!number) return {std::int64_t{1}};
  if (number->type == Type::none && number->form == Form::duration)
    return {.duration = as_seconds(tokens, *number, what, Sign::positive)};
  if (number->constant.empty())
    tokens.fail_at(number->location, fmt::format("expected {}, found '{}'", wanted, abridged(number->text, 40)),
                   {fmt::format("for seconds, write {}s", abridged(number->text, 40))});
  return {as_integer(tokens, *number, what, Sign::positive).value_or(1)};
}

Width read_window(Tokens& tokens, plan::Plan& plan) {
  Lexer lexer = tokens.ahead();
  Symbol next = tokens.current().symbol;
  while (next == Symbol::minus || next == Symbol::slash || next == Symbol::constant || is_number(next) ||
         (next == Symbol::name && tokens.has_named_numbers()))
    next = lexer.next().symbol;
  if (next != Symbol::to) return read_width(tokens, plan, "width");

  const auto read_offset = [&]() -> plan::Value {
    if (const plan::NodeId named = read_named_number(tokens, plan); named != plan::NodeId::none) return named;
    constexpr std::string_view what = "offset";
    const std::optional<Number> number =
        read_seconds(tokens, "a whole number of records or a duration for the offset", true);
    if (number && number->type == Type::none && number->form == Form::duration)
      return as_seconds(tokens, *number, what, Sign::any).value_or(0);
    return number ? as_integer(tokens, *number, what, Sign::any).value_or(0) : 0;
  };
  Width window{.records = std::int64_t{1}, .earliest = read_offset()};
  tokens.expect_keyword(Symbol::to);
  window.latest = read_offset();
  return window;
}

Fraction read_interval(Tokens& tokens, bool comma_may_follow) {
  constexpr std::string_view wanted = "an interval in seconds, such as 1/360 or 0.5";
  if (tokens.at(Symbol::minus)) tokens.fail(wanted);
  const std::optional<Number> number = read_seconds(tokens, wanted, comma_may_follow);
  return number ? as_seconds(tokens, *number, "interval", Sign::positive).value_or(1) : 1;
}

std::optional<Fraction> read_timeout(Tokens& tokens) {
  const std::optional<Number> number = read_seconds(tokens, "a time in seconds, such as 1/100 or 0.5");
  if (!number) return std::nullopt;
  const plan::Value real = number->as(Type::float64);
  if (const auto* const seconds = std::get_if<double>(&real); seconds == nullptr || *seconds <= longest_timeout)
    return as_seconds(tokens, *number, "TIMEOUT", Sign::not_negative);
  return refuse(tokens, *number, "TIMEOUT", fmt::format("exceeds the limit {} s", longest_timeout));
}

plan::NodeId read_value(Tokens& tokens, plan::Plan& plan, bool may_be_setting) {
  const Location start = tokens.current().location;
  const std::optional<Number> number =
      tokens.after_sign() == Symbol::constant ? tokens.constants().read(tokens) : read_term(tokens);
  const auto harmless = [&] { return make_constant(plan, tokens.since(start), Type::integer, std::int64_t{1}); };
  if (!number) return harmless();

  const Type type = number->type_in_expression();
  if (const plan::Value value = number->as(type); value != plan::Value()) {
    const plan::NodeId constant = make_constant(plan, number->location, type, value);
    if (number->type == Type::none && type == Type::float32)
      plan.set(constant, Key::spelling, std::string_view(number->text));
    return constant;
  }

  const Refusal refusal = refusal_of(*number);
  const std::string refusal_text = refusal.message + '\n' + refusal.help;
  // Only the types can tell whether a decimal stands beside a DOUBLE, and so need not fit a FLOAT.
  if (const plan::Value wide = number->as(Type::float64); type == Type::float32 && wide != plan::Value()) {
    const plan::NodeId constant = make_constant(plan, number->location, Type::float64, wide);
    plan.set(constant, Key::spelling, std::string_view(number->text));
    plan.set(constant, Key::refusal, std::string_view(refusal_text));
    return constant;
  }
  plan::Value value = number->as(Type::rational);
  if (value == plan::Value()) value = number->as(Type::float64);
  if (!may_be_setting || value == plan::Value()) {
    tokens.messages().error(number->location, refusal.message, {refusal.help});
    return harmless();
  }
  const plan::NodeId node = plan.create(Kind::number, number->location);
  plan.set(node, Key::value, value);
  if (number->form == Number::Form::duration) plan.set(node, Key::in_seconds, std::int64_t{1});
  plan.set(node, Key::refusal, std::string_view(refusal_text));
  return node;
}

plan::NodeId make_constant(plan::Plan& plan, Location location, Type type, const plan::Value& value) {
  const plan::NodeId constant = plan.create(Kind::constant, location);
  plan.set(constant, Key::value, value);
  plan.set(constant, Key::type, static_cast<std::int64_t>(type));
  return constant;
}

std::string read_string(Tokens& tokens, std::string_view what) {
  if (!tokens.at(Symbol::string)) tokens.fail(fmt::format("the {} in single quotes", what));
  const Token token = tokens.take();
  std::string value = tokens.value_of(token);
  // A path, a command and a STRING all end at the first one, which would silently drop the rest.
  if (value.find('\0') != std::string::npos) tokens.fail_at(token.location, "a string cannot hold a zero byte");
  return value;
}

std::string read_nonempty(Tokens& tokens, std::string_view what) {
  const Token keyword = tokens.previous();
  std::string value = read_string(tokens, what);
  if (value.empty())
    tokens.messages().error(
        tokens.previous().location,
        fmt::format("{} requires a non-empty {}",
                    is_reserved(keyword.symbol) ? spelling_of(keyword.symbol) : tokens.text(keyword), what));
  return value;
}

} // namespace rql::syntax
