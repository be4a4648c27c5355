// LET name [: type] = literal
// LET name = list
#include <fmt/core.h>

#include "core/syntax/constants.hpp"
#include "core/syntax/lists.hpp"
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

/// Empty unless `read` takes the whole text.
template <class Read>
std::optional<std::invoke_result_t<Read, Tokens&>> whole_text_as(const std::string& text, Read read) {
  Messages ignored;
  Constants none;
  Tokens tokens(text, Lexer(text, {0, static_cast<std::uint32_t>(text.size())}), ignored, none);
  try {
    auto value = read(tokens);
    if (tokens.at(Symbol::end)) return value;
  } catch (const Abandoned&) {
    return std::nullopt;
  }
  return std::nullopt;
}

Number read_number(Tokens& tokens) { return read_literal(tokens, a_literal); }

std::vector<double> read_written_list(Tokens& tokens) {
  if (!tokens.at(Symbol::open_bracket)) throw Abandoned{};
  return read_list(tokens);
}

std::string set_from_outside(const std::string& text) {
  return fmt::format("it was set to '{}' from outside the query", abridged(text, 40));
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
  Constants::Constant& constant = tokens_.constants().add(name, in_query(token.location));
  // A library's constants are there to be chosen from.
  constant.is_used |= tokens_.scope().file != 0;

  const Type type = parse_annotation(tokens_);
  tokens_.expect(Symbol::equal, type == Type::none ? "':' or '='" : "'='");
  const auto given = overrides_.constants.find(std::string(name));
  if (tokens_.at(Symbol::open_bracket)) {
    const Location start = tokens_.current().location;
    std::optional<std::vector<double>> list = read_list(tokens_);
    if (type != Type::none && type != Type::float64)
      error(tokens_.since(start), fmt::format("{} is a list, whose numbers are always DOUBLEs", subject),
            {"leave the type out"});
    if (given != overrides_.constants.end()) list = whole_text_as(given->second, read_written_list);
    if (!list)
      error(tokens_.since(start), fmt::format("{} must be a list of finite numbers, such as [0.5, 0.5]", subject),
            {set_from_outside(given->second)});
    if (list && earlier == nullptr) constant.list = *std::move(list);
    return expect_end({}, {});
  }

  const std::string only_literals = "a constant holds one number; arithmetic goes where it is used";
  if (tokens_.after_sign() == Symbol::constant) tokens_.fail(a_literal, {}, {only_literals});
  std::optional<Number> number = read_number(tokens_);
  if (tokens_.current().symbol >= Symbol::plus && tokens_.current().symbol <= Symbol::caret)
    tokens_.fail("the end of the statement", {}, {only_literals});
  const Location written = number->location;

  Help help;
  if (given != overrides_.constants.end()) {
    number = whole_text_as(given->second, read_number);
    help = {set_from_outside(given->second)};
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
