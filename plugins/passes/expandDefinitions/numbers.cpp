#include "numbers.hpp"

#include <cmath>
#include <utility>

#include <rql/convert.hpp>
#include <rql/decimal.hpp>

namespace {

using namespace rql;

struct Number {
  enum class Form { whole, other, seconds };

  Form form = Form::other;
  double real = 0;
  /// Empty unless both of its terms fit an INTEGER.
  std::optional<Fraction> exact = {};

  bool is_whole() const { return form == Form::whole && exact; }
  bool is_time() const { return form == Form::seconds && exact; }
};

Number exactly(Number::Form form, const Fraction& value) {
  return {form, value.to_double(), value.is_small() ? std::optional(value) : std::nullopt};
}

std::optional<Number> literal_in(Node node) {
  if (!node.is(Kind::constant) && !node.is(Kind::number)) return std::nullopt;
  if (const auto whole = node.find<std::int64_t>(Key::value)) return exactly(Number::Form::whole, *whole);
  if (const auto fraction = node.find<Fraction>(Key::value))
    return exactly(node.has(Key::in_seconds) ? Number::Form::seconds : Number::Form::other, *fraction);
  const auto real = node.find<double>(Key::value);
  if (!real || node.has(Key::in_seconds)) return std::nullopt;
  const auto spelling = node.find<std::string_view>(Key::spelling);
  if (!spelling) return Number{.real = *real};
  const std::optional<Fraction> exact = exact_value(*spelling);
  return Number{.real = convert<double>(*spelling).value_or(*real),
                .exact = exact && exact->is_small() ? exact : std::nullopt};
}

/// Empty unless it is a literal, or one fraction of them, under any number of signs.
std::optional<Number> number_in(Node node, const Call& call, bool may_be_fraction = true) {
  bool is_negated = false;
  while (node.is(Kind::negate) || node.is(Kind::parameter)) {
    is_negated ^= node.is(Kind::negate);
    node = node.is(Kind::negate) ? node.operand(0) : call.argument(node);
  }
  std::optional<Number> number = literal_in(node);
  if (node.is(Kind::divide) && may_be_fraction) {
    const auto above = number_in(node.operand(0), call, false);
    const auto below = number_in(node.operand(1), call, false);
    if (!above || !below || !above->exact || !below->exact || below->real == 0) return std::nullopt;
    // 1/4s is a quarter of a second, and the parser gives it a spelling. With another unit, it would not be.
    if (below->is_time() && !(above->is_whole() && node.has(Key::spelling))) return std::nullopt;
    const bool is_time = above->is_time() || below->is_time();
    number = exactly(is_time ? Number::Form::seconds : Number::Form::other, *above->exact / *below->exact);
  }
  if (!number || !is_negated) return number;
  return number->exact ? Number{number->form, -number->real, exactly(number->form, -*number->exact).exact}
                       : Number{number->form, -number->real};
}

[[noreturn]] void refuse_number(Node at, const Call& call, std::string_view what, std::string_view wanted) {
  error(at, "This call of '{}' gives it {} that is not {}", call.definition.name, what, wanted);
  throw GivenUp{};
}

void put_number(Node node, Key key, Node written, const Call& call) {
  const Number number = number_in(written, call).value_or(Number{});
  const auto require = [&](bool is_met, std::string_view what, std::string_view wanted) {
    if (!is_met) refuse_number(written, call, what, wanted);
  };
  const Fraction value = number.exact.value_or(0);
  if (key == Key::interval) {
    require(value > 0, "an interval", "a number of seconds above 0, such as 1/360 or 0.5");
    node.set(key, value);
    return;
  }
  if (key == Key::distance) {
    require(number.is_whole() && value >= 0, "a shift", "a whole number of records, from 0");
  } else if (node.is(Kind::slide) && key == Key::step) {
    require(number.is_whole() && value > 0, "a window step", "a whole number above 0");
  } else if (node.is(Kind::slide)) {
    require(number.is_whole() && value != 0 && (-value).is_small(), "a window length", "a whole number other than 0");
  } else if (key == Key::earliest || key == Key::latest) {
    require(number.is_whole() || number.is_time(), "an offset", "a whole number of records or a duration");
  } else {
    require((number.is_whole() || number.is_time()) && value > 0, key == Key::step ? "a block" : "a width",
            "a whole number of records or a duration, above 0");
    if (number.is_time()) node.unset(std::exchange(key, Key::duration));
  }
  number.is_time() ? node.set(key, value) : node.set(key, static_cast<std::int64_t>(value.numerator()));
}

} // namespace

Node Call::argument(Node use) const {
  if (const auto position = definition.position_of(name_in(use))) return arguments[*position];
  error(use, "'{}' is not a parameter of '{}'", name_in(use), definition.name);
  throw GivenUp{};
}

void put_numbers(Node node, const Call& call) {
  for (const Key key : {Key::distance, Key::step, Key::length, Key::rows, Key::interval, Key::earliest, Key::latest})
    if (const auto written = node.find<Node>(key)) put_number(node, key, *written, call);
}

void put_list(Node list, const Call& call) {
  std::vector<double> numbers;
  for (const Node element : list.operands()) {
    const std::optional<Number> number = number_in(element, call);
    if (!number || number->form == Number::Form::seconds || !std::isfinite(number->real))
      refuse_number(list, call, "an element of a list", "a plain number");
    numbers.push_back(number->real);
  }
  const Expr made = Expr::setting(numbers);
  made.set_kind(Kind::number);
  list.replace_with(made.set(Key::refusal, list.get<std::string_view>(Key::refusal)));
}

void check_index(Node node, const Call& call) {
  if (node.operand_count() == 0 || node.operand(0).is(Kind::each)) return;
  for (const Expr part : node.operand(0).walk<Expr>())
    if (const Kind kind = part.kind();
        kind != Kind::ordinal && (kind < Kind::add || kind > Kind::multiply) && !part.value<std::int32_t>())
      refuse_number(node, call, "an index", "made of whole numbers, '$', '+', '-' and '*'");
}
