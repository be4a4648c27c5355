// Random values, and random well-typed expressions with their meaning attached.
#pragma once

#include "tests/properties/dice.hpp"
#include "tests/properties/naive_stream.hpp"

namespace rql::naive {

/// How far values stray: the engine takes different paths while it can prove that nothing overflows.
enum class Spread { small, large, extreme };

Value random_value(Dice& dice, Shape shape, Spread spread);

/// What an expression may read.
struct Scope {
  std::vector<Shape> shapes;
  /// How to refer to each slot.
  std::vector<std::string> references;
  bool allows_windows = false;
};

Expression slot_reference(const Scope& scope, std::size_t slot);
Expression operation(const std::string& name, const Expression& a, const Expression& b);
Expression random_expression(Dice& dice, const Scope& scope, int depth);
Expression random_condition(Dice& dice, const Scope& scope, int depth);

} // namespace rql::naive
