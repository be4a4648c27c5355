#include "likely_mistakes.hpp"

#include <algorithm>
#include <unordered_set>

#include <rql/convert.hpp>
#include <rql/messages.hpp>

namespace {

using namespace rql;

struct Typed {
  Expr node;
  Shape shape;
};

/// Whether a decimal literal, being a FLOAT, is further from its text than a DOUBLE would be.
bool loses_digits(Expr node) {
  const auto spelling = node.find<std::string_view>(Key::spelling);
  return spelling && node.is(Kind::constant) && convert<double>(*spelling) != node.find<double>(Key::value);
}

/// The parser gives a division its spelling if it is of two whole numbers, as written, and leaves a remainder.
void check_division(Expr division) {
  const auto spelling = division.find<std::string_view>(Key::spelling);
  const auto dividend = spelling ? division.left().value<std::int32_t>() : std::nullopt;
  const auto divisor = spelling ? division.right().value<std::int32_t>() : std::nullopt;
  if (!dividend || divisor.value_or(0) == 0) return;
  warning(division, "{} is an integer division, which gives {}", *spelling, std::int64_t{*dividend} / *divisor)
      .help("write {}.0/{} for a FLOAT", *dividend, *divisor);
}

void check(Typed operation, std::span<const Typed> operands) {
  const Type type = operation.shape.type;
  if (operation.node.is(Kind::negate) && (type == Type::byte || type == Type::uint))
    warning(operation.node, "'-' on a {} gives the bitwise complement, not a negative number", type)
        .help("convert the operand to INTEGER to negate it, or write '~' for the complement");
  if (type != Type::float64) return;
  for (const Typed operand : operands) {
    if (!loses_digits(operand.node)) continue;
    const auto spelling = operand.node.get<std::string_view>(Key::spelling);
    warning(operand.node, "the literal {} is a FLOAT, so as a DOUBLE it is {}", spelling,
            operand.node.get<double>(Key::value))
        .help("write to_double('{}') for full precision", spelling);
  }
}

} // namespace

void warn_of_likely_mistakes(Plan plan) {
  for (const Expr division : plan.expressions(Kind::divide)) check_division(division);

  // Few streams hold anything suspect, and only those are typed a second time.
  std::unordered_set<Stream> suspects;
  for (const Expr negation : plan.expressions(Kind::negate)) suspects.insert(Stream::holding(negation));
  for (const Expr constant : plan.expressions(Kind::constant))
    if (loses_digits(constant)) suspects.insert(Stream::holding(constant));
  if (suspects.empty()) return;

  std::vector<Shape> shapes;
  for (const Stream stream : plan.streams()) {
    if (!suspects.contains(stream)) continue;
    for (const Expr expression : stream.expressions()) {
      fold<Typed>(expression, [&](Expr node, std::span<const Typed> operands) {
        shapes.resize(operands.size());
        std::ranges::transform(operands, shapes.begin(), &Typed::shape);
        const Typed typed{node, node.result_shape(shapes).shape};
        check(typed, operands);
        return typed;
      });
    }
  }
}
