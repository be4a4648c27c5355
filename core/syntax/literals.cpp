#include "core/syntax/literals.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include <fmt/core.h>

namespace rql::syntax {
namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int32_t>::max();

/// Empty if it does not fit.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::int64_t read_whole(Tokens& tokens, std::string_view what, bool may_be_negative) {
  const Location start = tokens.current().location;
  const bool is_negative = may_be_negative && tokens.accept(Symbol::minus);
  if (!tokens.at(Symbol::integer))
    tokens.fail(fmt::format("a whole number{} for the {}", tokens.at(Symbol::minus) ? " with no sign" : "", what));
  const auto magnitude = number_in<std::int64_t>(tokens.text(tokens.take()));
  if (magnitude && *magnitude <= largest + (is_negative ? 1 : 0)) return is_negative ? -*magnitude : *magnitude;
  const Location whole = tokens.since(start);
  tokens.messages().error(whole, fmt::format("The {} {} is out of range", what, abridged(tokens.text(whole), 40)),
                          {fmt::format("an INTEGER lies between {} and {}", -largest - 1, largest)});
  return 1;
}

/// The exact value of an integer or a decimal. Empty if it has so many digits that it cannot be an interval.
std::optional<Fraction> exact_value(std::string_view text) {
  constexpr std::int64_t most_digits = 36;
  const std::size_t letter = std::min(text.find_first_of("eE"), text.size());
  std::string digits(text.substr(0, letter));
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return Fraction(0);
  const std::size_t end = digits.find_last_not_of('0') + 1;

  std::string_view written_exponent = letter < text.size() ? text.substr(letter + 1) : "0";
  if (written_exponent.starts_with('+')) written_exponent.remove_prefix(1);
  const auto exponent = number_in<std::int32_t>(written_exponent);
  if (!exponent) return std::nullopt;
  const std::int64_t scale = *exponent + static_cast<std::int64_t>(point) - static_cast<std::int64_t>(end);
  if (static_cast<std::int64_t>(end - first) + std::max<std::int64_t>(scale, 0) > most_digits || -scale > most_digits)
    return std::nullopt;

  Fraction::Term significand = 0;
  for (std::size_t i = first; i < end; ++i) significand = significand * 10 + (digits[i] - '0');
  Fraction::Term power = 1;
  for (std::int64_t i = 0; i < std::abs(scale); ++i) power *= 10;
  return scale >= 0 ? Fraction(significand * power) : Fraction(significand, power);
}

} // namespace

std::int64_t read_integer(Tokens& tokens, std::string_view what) { return read_whole(tokens, what, false); }
std::int64_t read_signed(Tokens& tokens, std::string_view what) { return read_whole(tokens, what, true); }

std::int64_t read_positive(Tokens& tokens, std::string_view what) {
  const std::int64_t number = read_integer(tokens, what);
  if (number > 0) return number;
  tokens.messages().error(tokens.previous().location, fmt::format("The {} must be greater than zero", what));
  return 1;
}

float read_decimal(Tokens& tokens) {
  const bool is_negative = tokens.accept(Symbol::minus);
  const Token token = tokens.take();
  if (const auto magnitude = number_in<float>(tokens.text(token))) return is_negative ? -*magnitude : *magnitude;
  const std::string shown = abridged(tokens.text(token), 40);
  tokens.messages().error(token.location, fmt::format("The number {} is out of range for a FLOAT", shown),
                          {fmt::format("a decimal literal is a FLOAT; for a DOUBLE, write to_double('{}')", shown)});
  return 1;
}

Fraction read_interval(Tokens& tokens) {
  if (!tokens.at(Symbol::integer) && !tokens.at(Symbol::decimal))
    tokens.fail("an interval in seconds, such as 1/360 or 0.5");
  const Token first = tokens.take();
  const std::optional<Fraction> numerator = exact_value(tokens.text(first));
  std::optional<Fraction> denominator = 1;
  if (first.symbol == Symbol::decimal && tokens.at(Symbol::slash))
    tokens.fail_at(first.location, "both terms of a fraction must be whole numbers");
  if (tokens.at(Symbol::comma) && tokens.ahead().next().symbol == Symbol::integer)
    tokens.fail_at(tokens.current().location, "a decimal is written with a point, as in 0.5");
  if (tokens.accept(Symbol::slash))
    denominator = exact_value(tokens.text(tokens.expect(Symbol::integer, "a whole number for the denominator")));

  const auto refuse = [&](std::string_view why, Help help = {}) {
    const Location whole = tokens.since(first.location);
    tokens.messages().error(whole, fmt::format("The interval {} {}", abridged(tokens.text(whole), 40), why),
                            std::move(help));
    return Fraction(1);
  };
  if (denominator == Fraction(0)) return refuse("has a zero denominator");
  if (numerator == Fraction(0)) return refuse("must be greater than zero");
  if (numerator && denominator)
    if (const Fraction interval = *numerator / *denominator; interval.is_small()) return interval;
  return refuse(
      "is out of range",
      {fmt::format("an interval is an exact fraction, such as 1/360, and neither term may exceed {}", largest)});
}

std::string read_string(Tokens& tokens, std::string_view what) {
  if (!tokens.at(Symbol::string)) tokens.fail(fmt::format("the {} in single quotes", what));
  const Token token = tokens.take();
  std::string value = tokens.value_of(token);
  // A path, a command and a STRING all end at the first one, which would silently drop the rest.
  if (value.find('\0') != std::string::npos) tokens.fail_at(token.location, "a string cannot hold a zero byte");
  return value;
}

std::string read_setting(Tokens& tokens, std::string_view what) {
  const std::string_view keyword = spelling_of(tokens.previous().symbol);
  std::string value = read_string(tokens, what);
  if (value.empty())
    tokens.messages().error(tokens.previous().location, fmt::format("{} requires a non-empty {}", keyword, what));
  return value;
}

} // namespace rql::syntax
