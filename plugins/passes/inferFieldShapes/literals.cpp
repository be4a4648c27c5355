#include "literals.hpp"

#include <algorithm>
#include <unordered_set>

#include <rql/convert.hpp>
#include <rql/messages.hpp>

namespace {

using namespace rql;

struct Operand {
  Expr node;
  Shape shape;
  /// Whether it is made of numbers, signs and arithmetic alone.
  bool is_literal = false;
  /// Whether it is a literal that holds a decimal whose type is still open.
  bool is_open = false;
};

/// The parser leaves a decimal its spelling, unless a LET gave it a type. One that is too large or too small for a
/// FLOAT is a DOUBLE already, and carries the refusal to give if it stands beside none.
bool is_open_decimal(Expr node) {
  return node.is(Kind::constant) && node.has(Key::spelling) &&
         (node.get<Type>(Key::type) == Type::float32 || node.has(Key::refusal));
}

void widen(Expr literal) {
  for (const Expr constant : literal.walk<Expr>(Kind::constant)) {
    if (!is_open_decimal(constant)) continue;
    if (const auto value = convert<double>(constant.get<std::string_view>(Key::spelling)))
      constant.set(Key::type, Type::float64).set(Key::value, *value).unset(Key::refusal);
  }
}

/// A function is asked with the wider arguments too, since it may have no overload for them.
bool takes_doubles(Expr node, std::span<const Operand> operands, std::vector<Shape>& shapes) {
  if (!node.has(Key::name))
    return std::ranges::any_of(operands, [](const Operand& x) { return !x.is_open && x.shape.type == Type::float64; });
  for (std::size_t i = 0; i < operands.size(); ++i)
    if (operands[i].is_open) shapes[i] = {Type::float64};
  return node.result_shape(shapes).shape.type == Type::float64;
}

void widen_within(Expr expression) {
  std::vector<Shape> shapes;
  fold<Operand>(expression, [&](Expr node, std::span<const Operand> operands) {
    shapes.resize(operands.size());
    std::ranges::transform(operands, shapes.begin(), &Operand::shape);
    Operand made{node, node.result_shape(shapes).shape};
    bool has_open = std::ranges::any_of(operands, &Operand::is_open);
    if (has_open && made.shape.type == Type::float64 && takes_doubles(node, operands, shapes)) {
      for (const Operand& operand : operands)
        if (operand.is_open) widen(operand.node);
      has_open = false;
    }
    const Kind kind = node.kind();
    const bool is_arithmetic = (kind >= Kind::add && kind <= Kind::power) || kind == Kind::negate;
    made.is_literal = (kind == Kind::constant || is_arithmetic) && made.shape.type != Type::string &&
                      std::ranges::all_of(operands, &Operand::is_literal);
    made.is_open = made.is_literal && (has_open || is_open_decimal(node));
    return made;
  });
}

} // namespace

void widen_decimals(Plan plan) {
  // Only the streams that hold a decimal are typed a second time.
  std::vector<Expr> decimals = plan.expressions(Kind::constant);
  std::erase_if(decimals, [](Expr constant) { return !is_open_decimal(constant); });
  std::unordered_set<Stream> done;
  for (const Expr decimal : decimals) {
    if (const Stream stream = Stream::holding(decimal); done.insert(stream).second)
      for (const Expr expression : stream.expressions()) widen_within(expression);
    const auto refusal = decimal.find<std::string_view>(Key::refusal);
    if (!refusal) continue;
    const std::size_t line_end = refusal->find('\n');
    error(decimal, "{}", refusal->substr(0, line_end)).help("{}", refusal->substr(line_end + 1));
  }
}
