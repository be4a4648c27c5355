// The arithmetic of settings, which is that of mathematics and not of the language's types: 0.1 is a tenth, and 1/3 a
// third. It is exact while it can be, and goes on in DOUBLE.
#pragma once

#include <optional>
#include <string>

#include <rql/expr.hpp>

/// Why an argument has no value. `why` completes "a setting that ...".
struct Flaw {
  rql::Expr at;
  std::string why;
};

/// Gives `setting` the value of `argument`: text, a fraction if its terms fit, or else a real.
std::optional<Flaw> put_value(rql::Expr argument, rql::Node setting);
