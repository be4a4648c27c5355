// LET name [: type] = literal
#include <fmt/core.h>

#include "core/syntax/constants.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {
namespace {

constexpr std::string_view a_literal = "a number, such as 40, 0.5, 1/360 or 20ms";

Type parse_annotation(Tokens& tokens) {
  if (!tokens.accept(Symbol::colon)) return Type::none;
  const std::string_view word = tokens.text(tokens.current());
  const std::optional<Type> type =
      word == "RATIONAL" || word == "Rational" ? Type::rational : type_named_by(tokens.current().symbol);
  if (!type || type == Type::byte || type == Type::string)
    tokens.fail_at(tokens.current().location, "a constant's type is INTEGER, UINT, RATIONAL, FLOAT or DOUBLE");
  tokens.take();
  return *type;
}

/// Empty unless the whole text is one literal.
std::optional<Number> literal_in(const std::string& text) {
  Messages ignored;
  Constants none;
  Tokens tokens(text, Lexer(text, {0, static_cast<std::uint32_t>(text.size())}), ignored, none);
  try {
    Number number = read_literal(tokens, a_literal);
    if (tokens.at(Symbol::end)) return number;
  } catch (const Abandoned&) {
    return std::nullopt;
  }
  return std::nullopt;
}

struct Flaw {
  std::string predicate;
  std::string help = {};
};

std::string range_of(Type type) {
  switch (type) {
  case Type::integer: return "an INTEGER is a whole number from -2147483648 to 2147483647";
  case Type::uint: return "a UINT is a whole number from 0 to 4294967295";
  case Type::rational: return "a RATIONAL is exact, and both of its terms fit an INTEGER";
  default: return {};
  }
}

std::optional<Flaw> flaw_in(const Number& number) {
  const auto fits = [&](Type type) { return number.as(type) != plan::Value(); };
  if (number.has_zero_denominator) return Flaw{"has a zero denominator"};
  // As a width, the number of seconds would pass for a number of records.
  if (number.form == Number::Form::duration && (number.type == Type::integer || number.type == Type::uint))
    return Flaw{fmt::format("is a duration, which cannot be used in a constant of type {}", name_of(number.type)),
                "leave the type out"};
  if (number.type != Type::none) {
    if (fits(number.type)) return std::nullopt;
    return Flaw{fmt::format("is out of range for {}", name_of(number.type)), range_of(number.type)};
  }
  if (number.form == Number::Form::whole && !fits(Type::integer))
    return Flaw{"is out of range for INTEGER", "for a larger number, give a type, as in LET N : DOUBLE = ..."};
  if (!fits(number.form == Number::Form::decimal ? Type::float64 : Type::rational)) return Flaw{"is out of range"};
  return std::nullopt;
}

} // namespace

void StatementParser::parse_let() {
  tokens_.take();
  if (tokens_.at(Symbol::constant))
    tokens_.fail_at(tokens_.current().location, "a constant is declared without '?', which marks only its uses");
  const Token token = tokens_.expect_name("the constant's name");
  const std::string_view name = tokens_.text(token);
  const std::string subject = fmt::format("constant ?{}", abridged(name, 40));
  check_constant_name(tokens_.messages(), name, token.location);
  const Constants::Constant* const earlier = tokens_.constants().find(name);
  if (earlier != nullptr)
    error(token.location,
          fmt::format("{} is already declared on line {}", subject, plan_.source().place(earlier->name).line));
  Constants::Constant& constant = tokens_.constants().add(name, token.location);

  const Type type = parse_annotation(tokens_);
  tokens_.expect(Symbol::equal, type == Type::none ? "':' or '='" : "'='");
  const std::string only_literals = "a constant holds one number; arithmetic goes where it is used";
  if (tokens_.after_sign() == Symbol::constant) tokens_.fail(a_literal, {}, {only_literals});
  std::optional<Number> number = read_literal(tokens_, a_literal);
  if (tokens_.current().symbol >= Symbol::plus && tokens_.current().symbol <= Symbol::caret)
    tokens_.fail("the end of the statement", {}, {only_literals});
  const Location written = number->location;

  Help help;
  if (const auto given = overrides_.constants.find(std::string(name)); given != overrides_.constants.end()) {
    number = literal_in(given->second);
    help = {fmt::format("it was set to '{}' from outside the query", abridged(given->second, 40))};
    if (!number) error(written, fmt::format("{} must be {}", subject, a_literal), help);
  }
  if (number) number->type = type;
  if (const std::optional<Flaw> flaw = number ? flaw_in(*number) : std::nullopt) {
    if (!flaw->help.empty()) help.push_back(flaw->help);
    error(written, fmt::format("{} {}", subject, flaw->predicate), std::move(help));
  } else if (earlier == nullptr) {
    constant.value = std::move(number);
  }
  expect_end({}, {});
}

} // namespace rql::syntax
