// A number as it was written. What it may mean depends on where it stands, so it is converted only there.
#pragma once

#include <optional>
#include <string>

#include <rql/fraction.hpp>

#include "core/plan/node.hpp"
#include "core/syntax/tokens.hpp"

namespace rql::syntax {

struct Number {
  enum class Form { whole, decimal, fraction, duration };

  Form form = Form::whole;
  /// With its sign, and without blanks.
  std::string text;
  /// A duration's is in seconds. Empty if it has too many digits, or a zero denominator.
  std::optional<Fraction> exact = {};
  bool has_zero_denominator = false;
  /// The annotation of the LET that gave it, if any.
  Type type = Type::none;
  Location location = {};
  /// As in "?X", if a constant gave it.
  std::string_view constant = {};

  bool is_negative() const { return text.starts_with('-'); }
  void negate();

  /// Its value as a constant of that type would hold it. Absent if the type has no such value.
  plan::Value as(Type wanted) const;
  /// Its annotation, or else INTEGER or FLOAT. None for a fraction or a duration, which have no type of their own.
  Type type_in_expression() const;
  /// The start of a message, as in "constant ?X" or "The interval 1/0".
  std::string subject(std::string_view what) const;
};

constexpr bool is_number(Symbol symbol) { return symbol >= Symbol::integer && symbol <= Symbol::duration; }

/// One number, after an optional minus. A '/' that follows is left.
Number read_term(Tokens& tokens);
/// The same, or a fraction. `wanted` completes "expected ...".
Number read_literal(Tokens& tokens, std::string_view wanted);

} // namespace rql::syntax
