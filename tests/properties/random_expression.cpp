#include "tests/properties/random_expression.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace rql::naive {
namespace {

Expression constant(std::string text, const Value& value) {
  return {std::move(text), [value](const History&) { return value; }};
}

Expression whole_literal(std::int64_t value) { return constant(std::to_string(value), exact(Type::integer, value)); }

Expression random_literal(Dice& dice) {
  if (dice.percent(70)) return whole_literal(dice.between(-3, 10));
  if (dice.percent(50)) return whole_literal(dice.one_of({1000, -1000, 65536, 46341, 2147483647, -2147483647}));
  const std::string text = dice.one_of({"0.5", "0.0", "-2.25", "0.1", "1e10"});
  return constant(text, floating(Type::float32, std::stof(text)));
}

Expression function(const std::string& name, const Expression& argument) {
  return {fmt::format("{}({})", name, argument.text),
          [=](const History& input) { return call(name, argument.evaluate(input)); }, argument.rows};
}

Expression prefixed(const std::string& sign, const Expression& operand) {
  return {fmt::format("({} ({}))", sign, operand.text),
          [=](const History& input) { return unary(sign, operand.evaluate(input)); }, operand.rows};
}

Expression as_text(const Expression& argument, std::int64_t width) {
  const auto evaluate = [=](const History& input) {
    Value value = convert(argument.evaluate(input), Type::string);
    value.shape.length = width;
    return value;
  };
  return {fmt::format("to_string({} : {})", argument.text, width), evaluate, argument.rows};
}

Expression over_window(const std::string& name, const Expression& argument, std::int64_t rows) {
  const auto evaluate = [=](const History& input) {
    std::vector<Value> values(rows);
    for (std::int64_t age = 0; age < rows; ++age)
      values[age] = argument.evaluate([&](std::int64_t) -> const Record& { return input(age); });
    return aggregate(name, values, false);
  };
  return {fmt::format("{}({} : {})", name, argument.text, rows), evaluate, rows};
}

Expression random_slot(Dice& dice, const Scope& scope) {
  return slot_reference(scope, dice.between(0, std::ssize(scope.shapes) - 1));
}

Expression random_number(Dice& dice, const Scope& scope, int depth) {
  Expression any = random_expression(dice, scope, depth);
  if (shape_of(any, scope.shapes).type != Type::string) return any;
  return function(dice.one_of({"Length", "to_integer", "to_double", "to_float", "isnull"}), any);
}

Expression random_call(Dice& dice, const Scope& scope, int depth) {
  if (dice.percent(15)) return function("null2zero", random_expression(dice, scope, depth));
  const Expression argument = random_number(dice, scope, depth);
  if (dice.percent(25) && shape_of(argument, scope.shapes).type != Type::rational)
    return function(dice.one_of({"Sqrt", "Sqrt", "tan", "log", "log2", "sin", "cos", "exp"}), argument);
  return function(dice.one_of({"Floor", "Ceil", "round", "trunc", "Abs", "IsZero", "IsNonZero", "isnull", "to_integer",
                               "to_integer", "to_float", "to_double"}),
                  argument);
}

Expression random_window(Dice& dice, const Scope& scope) {
  Expression argument = random_slot(dice, scope);
  if (shape_of(argument, scope.shapes).type == Type::string) return argument;
  if (dice.percent(30)) {
    const std::string sign = dice.one_of({"*", "+", "/"});
    argument = operation(sign, argument, dice.percent(50) ? argument : random_literal(dice));
  }
  const std::string name = dice.one_of({"MIN", "MAX", "AVG", "SUMC"});
  return over_window(name, argument, dice.between(1, dice.percent(80) ? 6 : 70));
}

/// The forms that simplifyFieldExpressions looks for, and their near misses.
Expression simplifiable(Dice& dice, const Expression& core) {
  if (dice.percent(25)) return operation("*", dice.percent(50) ? core : operation("*", core, core), core);
  const bool scales = dice.percent(40);
  Expression result = core;
  for (int step = 0; step < 2; ++step) {
    const std::string sign = scales ? "*" : dice.one_of({"+", "-"});
    const Expression literal = random_literal(dice);
    result = dice.percent(75) ? operation(sign, result, literal) : operation(sign, literal, result);
  }
  return result;
}

} // namespace

Value random_value(Dice& dice, Shape shape, Spread spread) {
  if (shape.type == Type::string)
    return stored(text(dice.one_of({"a", "12", "-7.5kg", "zebra", "", "1e3", "two words"}), 0), shape);
  const bool at_edge = spread == Spread::extreme && dice.percent(30);
  const std::int64_t reach = spread == Spread::small ? 50 : spread == Spread::large ? 100'000 : 2147483647;
  const std::int64_t whole =
      at_edge ? dice.one_of<std::int64_t>({0, 1, -1, 2147483647, -2147483648}) : dice.between(-reach, reach);
  if (shape.type == Type::byte) return exact(shape.type, whole & 255);
  if (shape.type == Type::uint)
    return exact(shape.type, spread == Spread::extreme ? whole & 0xFFFFFFFF : std::abs(whole));
  if (shape.type == Type::integer) return exact(shape.type, whole);
  return floating(shape.type, at_edge ? dice.one_of<double>({0.0, -0.0, 3e38, -1e-30, NAN, INFINITY, -INFINITY})
                                      : static_cast<double>(whole) / 10);
}

Expression slot_reference(const Scope& scope, std::size_t slot) {
  return {scope.references[slot], [slot](const History& input) { return input(0)[slot]; }};
}

Expression operation(const std::string& name, const Expression& a, const Expression& b) {
  return {fmt::format("({} {} {})", a.text, name, b.text),
          [=](const History& input) { return binary(name, a.evaluate(input), b.evaluate(input)); },
          std::max(a.rows, b.rows)};
}

Expression random_expression(Dice& dice, const Scope& scope, int depth) {
  if (scope.allows_windows && dice.percent(25)) return random_window(dice, scope);
  if (depth <= 0 || dice.percent(15)) return dice.percent(80) ? random_slot(dice, scope) : random_literal(dice);
  if (dice.percent(25)) return random_call(dice, scope, depth - 1);
  if (dice.percent(6)) {
    const Expression argument = random_expression(dice, scope, depth - 1);
    const Expression label = operation("+", as_text(argument, dice.between(1, 12)), constant("'-'", text("-", 1)));
    return operation("+", label, dice.percent(50) ? constant("'x'", text("x", 1)) : random_slot(dice, scope));
  }

  const Expression left = random_number(dice, scope, depth - 1);
  if (dice.percent(20)) return simplifiable(dice, left);
  if (dice.percent(10)) {
    const Type type = shape_of(left, scope.shapes).type;
    return prefixed(dice.one_of({"-", "NOT", type == Type::byte || type == Type::uint ? "~" : "-"}), left);
  }
  const std::string sign = dice.one_of({"+", "+", "-", "-", "*", "*", "/", "/", "^"});
  return operation(sign, left, dice.percent(30) ? random_literal(dice) : random_number(dice, scope, depth - 1));
}

Expression random_condition(Dice& dice, const Scope& scope, int depth) {
  const bool joins = depth > 0 && dice.percent(50);
  const auto operand = [&] {
    return joins ? random_condition(dice, scope, depth - 1) : random_expression(dice, scope, 1);
  };
  const Expression left = operand();
  if (joins && dice.percent(20)) return prefixed("NOT", left);
  const std::string sign = joins ? dice.one_of({"AND", "OR"}) : dice.one_of({"=", "!=", "<", "<=", ">", ">="});
  return operation(sign, left, operand());
}

} // namespace rql::naive
