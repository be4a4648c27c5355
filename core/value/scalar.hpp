// Single values, and the one definition of what each operator does to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <variant>

#include <rql/types.hpp>
#include <rql/vocabulary.hpp>

namespace rql::value {

/// std::monostate is NULL. The index of every other alternative is the number of its Type.
using Scalar =
    std::variant<std::monostate, std::uint8_t, std::int32_t, std::uint32_t, Rational, float, double, std::string>;

/// Type::none for NULL.
inline Type type_of(const Scalar& value) { return static_cast<Type>(value.index()); }

inline bool is_null(const Scalar& value) { return value.index() == 0; }

/// Zero, the empty string and NULL are not true; everything else is, NaN included.
bool is_true(const Scalar& value);

/// A STRING is not cut to the shape's width: only storing does that. Nothing inexact converts to RATIONAL.
Scalar convert(const Scalar& value, Shape shape);

/// A unary or binary operator, on operands whose types operator_shape() accepts. A RATIONAL result is in lowest terms.
/// AND and OR with one NULL operand answer in the other's type, so convert the result if its static type matters.
Scalar apply(Kind kind, std::span<const Scalar> operands);

/// The value that a slot of a stored record holds.
Scalar load(const std::byte* slot, Shape shape);

} // namespace rql::value
