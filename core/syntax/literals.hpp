// Numbers, intervals and paths. One with a bad value is reported and replaced by a harmless one, so parsing goes on.
#pragma once

#include <string>

#include <rql/fraction.hpp>

#include "core/syntax/tokens.hpp"

namespace rql::syntax {

// Each `what` is a noun with no article, as in "array length".

std::int64_t read_integer(Tokens& tokens, std::string_view what);
std::int64_t read_positive(Tokens& tokens, std::string_view what);
/// An integer, after an optional minus.
std::int64_t read_signed(Tokens& tokens, std::string_view what);

/// A decimal, after an optional minus, as the nearest FLOAT.
float read_decimal(Tokens& tokens);

Fraction read_interval(Tokens& tokens);

std::string read_string(Tokens& tokens, std::string_view what);
/// The string after a keyword that has just been taken, which must not be empty.
std::string read_setting(Tokens& tokens, std::string_view what);

} // namespace rql::syntax
