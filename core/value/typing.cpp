#include "core/value/typing.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/value/text.hpp"

namespace rql::value {
namespace {

Typing refuse_strings(std::string_view operation) {
  return {.refusal = fmt::format("'{}' is not defined for string operands", operation)};
}

/// Truth values are numbers, so a test on strings gives INTEGER.
Shape truth_shape(Shape operands) { return {operands.type == Type::string ? Type::integer : operands.type}; }

Typing unary_shape(Kind kind, Shape operand) {
  if (kind == Kind::logical_not) return {truth_shape(operand)};
  if (kind == Kind::negate) return operand.type == Type::string ? refuse_strings("-") : Typing{operand};
  if (operand.type == Type::byte || operand.type == Type::uint) return {operand};
  return {.refusal = fmt::format("'~' is defined only for BYTE and UINT, not for {}", name_of(operand.type))};
}

Typing arithmetic_shape(Kind kind, Shape a, Shape b) {
  const Type type = std::max(a.type, b.type);
  if (type != Type::string) return {{std::max(type, Type::integer)}};
  if (kind == Kind::add) return {{Type::string, text_width(a) + text_width(b)}};
  return refuse_strings(kind == Kind::subtract ? "-" : kind == Kind::multiply ? "*" : kind == Kind::divide ? "/" : "^");
}

} // namespace

Shape higher(Shape a, Shape b) { return {std::max(a.type, b.type), std::max(a.length, b.length)}; }

Typing operator_shape(Kind kind, std::span<const Shape> operands) {
  if (is_unary_operator(kind)) return unary_shape(kind, operands[0]);
  if (is_arithmetic(kind)) return arithmetic_shape(kind, operands[0], operands[1]);
  return {truth_shape(higher(operands[0], operands[1]))};
}

Typing aggregate_shape(Aggregate aggregate, Shape input) {
  if (input.type == Type::none) return {};
  if (input.type == Type::string) return refuse_strings(name_of(aggregate));
  return {{std::max(input.type, Type::rational)}};
}

} // namespace rql::value
