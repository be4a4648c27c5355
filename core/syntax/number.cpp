#include "core/syntax/number.hpp"

#include <charconv>
#include <limits>
#include <stdexcept>

#include <fmt/core.h>
#include <rql/decimal.hpp>

#include "core/syntax/advice.hpp"

namespace rql::syntax {
namespace {

std::optional<Fraction> seconds_in(std::string_view duration) {
  const std::size_t unit = duration.find_last_of(".0123456789") + 1;
  const std::optional<Fraction> count = exact_value(duration.substr(0, unit));
  try {
    return count ? std::optional(*count * *unit_of_time(duration.substr(unit))) : std::nullopt;
  } catch (const std::overflow_error&) {
    return std::nullopt;
  }
}

template <class Whole>
plan::Value as_whole(const std::optional<Fraction>& exact) {
  using Limits = std::numeric_limits<Whole>;
  if (!exact || exact->denominator() != 1 || exact->numerator() < Limits::min() || exact->numerator() > Limits::max())
    return {};
  return static_cast<std::int64_t>(exact->numerator());
}

/// Rounds straight to the type, since going by way of a DOUBLE may land on a tie between two FLOATs.
template <class Real>
plan::Value as_real(const Number& number) {
  if (number.form == Number::Form::fraction || number.form == Number::Form::duration) {
    if (!number.exact) return {};
    if constexpr (std::same_as<Real, double>) return number.exact->to_double();
    return double{static_cast<Real>(static_cast<long double>(number.exact->numerator()) /
                                    static_cast<long double>(number.exact->denominator()))};
  }
  Real real = 0;
  if (std::from_chars(number.text.data(), number.text.data() + number.text.size(), real).ec != std::errc()) return {};
  return double{real};
}

} // namespace

void Number::negate() {
  text = is_negative() ? text.substr(1) : "-" + text;
  if (exact) exact = -*exact;
}

plan::Value Number::as(Type wanted) const {
  switch (wanted) {
  case Type::integer: return as_whole<std::int32_t>(exact);
  case Type::uint: return as_whole<std::uint32_t>(exact);
  case Type::rational: return exact && exact->is_small() ? plan::Value(*exact) : plan::Value();
  case Type::float32: return as_real<float>(*this);
  case Type::float64: return as_real<double>(*this);
  default: return {};
  }
}

Type Number::type_in_expression() const {
  if (type != Type::none) return type;
  return form == Form::whole ? Type::integer : form == Form::decimal ? Type::float32 : Type::none;
}

std::string Number::subject(std::string_view what) const {
  if (constant.empty()) return fmt::format("The {} {}", what, abridged(text, 40));
  return fmt::format("constant {}", abridged(constant, 40));
}

Number read_term(Tokens& tokens) {
  const Location start = tokens.current().location;
  const bool is_negative = tokens.accept(Symbol::minus);
  const Token token = tokens.take();
  Number number{.text = std::string(tokens.text(token)), .location = tokens.since(start)};
  if (token.symbol != Symbol::integer)
    number.form = token.symbol == Symbol::decimal ? Number::Form::decimal : Number::Form::duration;
  number.exact = token.symbol == Symbol::duration ? seconds_in(number.text) : exact_value(number.text);
  if (is_negative) number.negate();
  return number;
}

Number read_literal(Tokens& tokens, std::string_view wanted) {
  if (!is_number(tokens.after_sign())) tokens.fail(wanted);
  Number number = read_term(tokens);
  if (!tokens.accept(Symbol::slash)) return number;
  if (number.form != Number::Form::whole)
    tokens.fail_at(number.location, "both terms of a fraction must be whole numbers");

  // 1/4s is a quarter of a second however it is grouped, which is not so for another unit.
  const std::string_view below = tokens.text(tokens.current());
  const bool is_seconds = tokens.at(Symbol::duration) && below.substr(below.find_first_not_of("0123456789")) == "s";
  if (!tokens.at(Symbol::integer) && !is_seconds)
    tokens.fail("a whole number for the denominator", {},
                tokens.at(Symbol::constant)   ? Help{whole_fraction_help}
                : tokens.at(Symbol::duration) ? Help{"write the duration with a decimal, as in 0.5min"}
                                              : Help());
  const Number denominator = read_term(tokens);
  number.form = is_seconds ? Number::Form::duration : Number::Form::fraction;
  number.text += "/" + denominator.text;
  number.location = tokens.since(number.location);
  number.has_zero_denominator = denominator.exact == Fraction(0);
  if (number.exact && denominator.exact && !number.has_zero_denominator) {
    number.exact = *number.exact / *denominator.exact;
  } else {
    number.exact.reset();
  }
  return number;
}

} // namespace rql::syntax
