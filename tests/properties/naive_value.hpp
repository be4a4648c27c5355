// Values and their operations, written straight from the language reference. Nothing is shared with the product.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <rql/types.hpp>

namespace rql::naive {

__extension__ using Wide = __int128;

/// A NULL keeps its shape, so evaluating an expression also types it.
struct Value {
  Shape shape;
  bool null = true;
  Wide numerator = 0;
  Wide denominator = 1;
  double real = 0;
  std::string text = {};

  Type type() const { return shape.type; }
};

/// NULL unless the quotient, reduced or truncated, fits the type.
Value exact(Type type, Wide numerator, Wide denominator = 1);
Value floating(Type type, double real);
Value text(std::string text, std::int64_t width);

Value convert(const Value& value, Type type);
/// As a field of this shape holds it.
Value stored(const Value& value, Shape shape);
std::string stored_bytes(const Value& value);
bool is_true(const Value& value);

/// Operators, functions and aggregates go by their spelling in RQL.
Value unary(const std::string& name, const Value& operand);
Value binary(const std::string& name, const Value& a, const Value& b);
Value call(const std::string& name, const Value& argument);
Value aggregate(const std::string& name, const std::vector<Value>& values, bool starts_from_zero);

/// Tells apart any two values but NaNs, as in "FLOAT 0x1.8p+1" or "RATIONAL NULL".
std::string describe(const Value& value);

} // namespace rql::naive
