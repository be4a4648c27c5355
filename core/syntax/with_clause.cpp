// WITH (name = value, ...): attributes for passes, whose names have a dot, and options for a declaration's reader.
#include <limits>
#include <stdexcept>

#include <fmt/core.h>

#include "core/syntax/constants.hpp"
#include "core/syntax/literals.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {

using plan::NodeId;

namespace {

/// Any word will do, since no keyword can be meant here.
std::string parse_dotted_name(Tokens& tokens) {
  for (std::string name;; name += '.') {
    if (!tokens.at(Symbol::name) && !is_reserved(tokens.current().symbol))
      tokens.fail("a name", {}, {"write WITH (name = value, ...)"});
    name += tokens.text(tokens.take());
    if (!tokens.accept(Symbol::dot)) return name;
  }
}

struct Given {
  /// Absent for a string, whose value is its spelling.
  plan::Value number = {};
  /// As a manifest would spell it.
  std::string spelling = {};

  plan::Value value() const { return number != plan::Value() ? number : plan::Value(std::string_view(spelling)); }
};

Given given_by(const Number& number) {
  const bool is_exact = number.form == Number::Form::fraction || number.form == Number::Form::duration;
  if (number.type == Type::none && number.form == Number::Form::whole) {
    constexpr Fraction::Term most = std::numeric_limits<std::int64_t>::max();
    if (!number.exact || number.exact->numerator() > most || number.exact->numerator() < -most) return {};
    return {static_cast<std::int64_t>(number.exact->numerator()), number.text};
  }
  const plan::Value value = number.as(number.type != Type::none ? number.type
                                      : is_exact                ? Type::rational
                                                                : Type::float64);
  if (const auto* const real = std::get_if<double>(&value))
    return {value, number.type == Type::none ? number.text : fmt::format("{}", *real)};
  if (value == plan::Value()) return {};
  return {value,
          number.exact->denominator() == 1 ? Fraction::digits(number.exact->numerator()) : number.exact->to_string()};
}

Given parse_given(Tokens& tokens) {
  if (tokens.at(Symbol::string)) return {.spelling = read_string(tokens, "value")};
  if (tokens.accept_word("TRUE")) return {std::int64_t{1}, "true"};
  if (tokens.accept_word("FALSE")) return {std::int64_t{0}, "false"};
  const std::optional<Number> number = tokens.after_sign() == Symbol::constant
                                           ? tokens.constants().read(tokens)
                                           : read_literal(tokens, "a number, text in single quotes, true or false");
  if (!number) return {};
  Given given = given_by(*number);
  if (given.number == plan::Value())
    tokens.messages().error(number->location,
                            number->subject("value") +
                                (number->has_zero_denominator ? " has a zero denominator" : " is out of range"));
  return given;
}

} // namespace

void StatementParser::parse_with(NodeId node) {
  if (!tokens_.accept_word("WITH")) return;
  const Location keyword = tokens_.previous().location;
  if (!tokens_.accept(Symbol::open)) tokens_.fail("'('", {}, {"write WITH (name = value, ...)"});
  std::unordered_set<std::string> names;
  std::vector<NodeId> options;
  do {
    const Location start = tokens_.current().location;
    const std::string name = parse_dotted_name(tokens_);
    const Location location = tokens_.since(start);
    tokens_.expect(Symbol::equal, "'='");
    const Given given = parse_given(tokens_);

    if (!names.insert(name).second) {
      error(location, fmt::format("'{}' is given more than once", abridged(name, 40)));
    } else if (name.find('.') != std::string::npos) {
      try {
        plan_.set(node, plan_.keys().mention(name, in_query(location)), given.value());
      } catch (const std::invalid_argument& refusal) {
        error(location, refusal.what());
      }
    } else if (plan_.kind(node) == Kind::source) {
      const NodeId option = options.emplace_back(plan_.create(Kind::option, location));
      plan_.set(option, Key::name, std::string_view(name));
      plan_.set(option, Key::value, given.value());
      plan_.set(option, Key::spelling, std::string_view(given.spelling));
    } else {
      error(location, fmt::format("'{}' has no dot, so it is an option of a reader", abridged(name, 40)),
            {"a reader's options go at the end of a DECLARE",
             fmt::format("an attribute for a pass has a dot in its name, as in site.{}", abridged(name, 40))});
    }
  } while (!tokens_.messages().is_full() && tokens_.accept(Symbol::comma));
  tokens_.expect(Symbol::close, "',' or ')'");
  if (!options.empty()) plan_.set(node, Key::with, plan_.create(Kind::list, keyword, options));
}

} // namespace rql::syntax
