// The rules of type promotion: the one definition that inference, constant folding and the engine share.
#pragma once

#include <span>
#include <string>

#include <rql/types.hpp>
#include <rql/vocabulary.hpp>

namespace rql::value {

/// A shape, or the reason why there is none.
struct Typing {
  Shape shape = {};
  std::string refusal = {};

  explicit operator bool() const { return refusal.empty(); }
};

constexpr bool is_arithmetic(Kind kind) { return kind >= Kind::add && kind <= Kind::power; }
constexpr bool is_comparison(Kind kind) { return kind >= Kind::equal && kind <= Kind::greater_equal; }
constexpr bool is_binary_operator(Kind kind) { return kind >= Kind::add && kind <= Kind::logical_or; }
constexpr bool is_unary_operator(Kind kind) { return kind >= Kind::logical_not && kind <= Kind::complement; }

/// The higher type; of two strings, the wider.
Shape higher(Shape a, Shape b);

/// The result of a unary or binary operator.
Typing operator_shape(Kind kind, std::span<const Shape> operands);

/// The result of a reducer or a window aggregate.
Typing aggregate_shape(Aggregate aggregate, Shape input);

} // namespace rql::value
