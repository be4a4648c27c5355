#include "setting_value.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

#include <rql/convert.hpp>
#include <rql/decimal.hpp>

#include "../../common/portable_math.hpp"

namespace {

using namespace rql;

struct Value {
  double real = 0;
  std::optional<Fraction> exact = {};
  std::optional<std::string> text = {};
  /// The power of the second in its unit: 1 for 2 * 10ms, -1 for 1 / 10ms, and 0 for 1s / 10ms.
  double time_power = 0;
};

Value exactly(const Fraction& fraction) { return {fraction.to_double(), fraction}; }

/// A real such as 4.0 or 0.25 is exact too, so it will do for an order or an interval.
Value approximately(double real) {
  constexpr std::int64_t scale = 1 << 30;
  const double scaled = real * scale;
  if (std::abs(real) > 2.0 * scale || scaled != std::trunc(scaled)) return {real};
  return exactly({static_cast<std::int64_t>(scaled), scale});
}

Value value_of_literal(Expr node) {
  if (const auto text = node.find<std::string_view>(Key::value)) return {.text = std::string(*text)};
  if (const auto whole = node.find<std::int64_t>(Key::value)) return exactly(*whole);
  if (const auto fraction = node.find<Fraction>(Key::value)) return exactly(*fraction);
  const auto spelling = node.find<std::string_view>(Key::spelling);
  if (const auto real = spelling ? convert<double>(*spelling) : std::nullopt) return {*real, exact_value(*spelling)};
  return approximately(node.get<double>(Key::value));
}

template <class Operation>
Value combine(const Value& a, const Value& b, Operation operation) {
  try {
    if (a.exact && b.exact) return exactly(operation(*a.exact, *b.exact));
  } catch (const std::overflow_error&) {
    return {operation(a.real, b.real)};
  }
  return {operation(a.real, b.real)};
}

double rounded_power(double base, double exponent) { return portable::rounded(portable::pow(base, exponent)); }

Value power(const Value& base, const Value& exponent) {
  constexpr double most_steps = 128;
  if (!base.exact || std::abs(exponent.real) > most_steps || exponent.real != std::trunc(exponent.real))
    return approximately(rounded_power(base.real, exponent.real));
  Value product = exactly(1);
  for (auto steps = static_cast<int>(std::abs(exponent.real)); steps > 0; --steps)
    product = combine(product, base, std::multiplies());
  if (!product.exact || product.real == 0) return {rounded_power(base.real, exponent.real)};
  return exponent.real < 0 ? exactly(1 / *product.exact) : product;
}

/// Has the host compute a function or a comparison. Numbers go in as DOUBLEs, so that Sqrt(2) is not 1.
std::optional<Value> evaluated(Expr node, std::span<const Value> operands, bool keeps_whole_numbers = false) {
  std::vector<Node> constants;
  for (const Value& each : operands) {
    const auto whole = keeps_whole_numbers ? convert<std::int32_t>(each.real) : std::nullopt;
    constants.push_back(each.text                      ? Expr::constant(std::string_view(*each.text))
                        : whole && *whole == each.real ? Expr::constant(*whole)
                                                       : Expr::constant(each.real));
  }
  const Node copy = Node::create(node.kind(), constants);
  if (node.is(Kind::call)) copy.set(Key::name, node.name());
  const Expr result = copy.as<Expr>().evaluate();
  if (!result) return std::nullopt;
  Value value = value_of_literal(result);
  // A file's name wants "1", not "1.000000".
  if (value.text && !keeps_whole_numbers) return evaluated(node, operands, true);
  return value;
}

bool is_computable(Kind kind) { return kind == Kind::call || kind >= Kind::add; }

Value computed(Expr node, std::span<const Value> operands) {
  const Kind kind = node.kind();
  if (kind == Kind::constant || kind == Kind::number || kind == Kind::setting) return value_of_literal(node);
  if (std::ranges::none_of(operands, [](const Value& each) { return each.text.has_value(); })) {
    switch (kind) {
    case Kind::negate: return combine(exactly(-1), operands[0], std::multiplies());
    case Kind::add: return combine(operands[0], operands[1], std::plus());
    case Kind::subtract: return combine(operands[0], operands[1], std::minus());
    case Kind::multiply: return combine(operands[0], operands[1], std::multiplies());
    case Kind::divide:
      if (operands[1].real == 0) throw Flaw{node, "divides by zero"};
      return combine(operands[0], operands[1], std::divides());
    case Kind::power: return power(operands[0], operands[1]);
    default: break;
    }
  }
  if (std::optional<Value> value = evaluated(node, operands)) return *std::move(value);
  throw Flaw{node, "has no value that the compiler can work out"};
}

double time_power_of(Expr node, std::span<const Value> operands) {
  switch (node.kind()) {
  case Kind::multiply: return operands[0].time_power + operands[1].time_power;
  case Kind::divide: return operands[0].time_power - operands[1].time_power;
  case Kind::power: return operands[0].time_power * operands[1].real;
  case Kind::negate:
  case Kind::add:
  case Kind::subtract:
  case Kind::call:
    // A call is taken for a choice among its arguments, as `least` and `if` are, or for a rounding.
    for (const Value& operand : operands)
      if (operand.time_power != 0) return operand.time_power;
    return 0;
  default: return node.has(Key::in_seconds) ? 1 : 0;
  }
}

Value step(Expr node, std::span<const Value> operands) {
  Value value = computed(node, operands);
  value.time_power = time_power_of(node, operands);
  return value;
}

} // namespace

std::optional<Flaw> put_value(Expr argument, Node setting) {
  for (const Expr node : argument.walk<Expr>()) {
    const Kind kind = node.kind();
    if (kind != Kind::constant && kind != Kind::number && kind != Kind::setting && !is_computable(kind))
      return Flaw{argument, "is not constant"};
    if (node.has(Key::numbers) && node != argument) return Flaw{argument, "computes with a list"};
  }
  if (const auto numbers = argument.find<std::string_view>(Key::numbers)) setting.set(Key::numbers, *numbers);
  try {
    const Value value = fold<Value>(argument, step);
    if (!std::isfinite(value.real)) return Flaw{argument, "is not a finite number"};
    if (value.time_power == 1 && !value.text) setting.set(Key::in_seconds, 1);
    if (value.text) {
      setting.set(Key::value, std::string_view(*value.text));
    } else if (value.exact && value.exact->is_small()) {
      setting.set(Key::value, *value.exact);
    } else {
      setting.set(Key::value, value.real);
    }
    return std::nullopt;
  } catch (const Flaw& flaw) {
    return flaw;
  }
}
