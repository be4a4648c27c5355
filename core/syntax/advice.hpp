// What the author of a syntax error probably meant.
#pragma once

#include <initializer_list>
#include <string_view>

#include "core/syntax/messages.hpp"
#include "core/syntax/token.hpp"

namespace rql::syntax {

inline constexpr const char* duration_help = "a duration stands only for a width, an interval, EVERY or a setting";
inline constexpr const char* whole_fraction_help = "let the constant hold the whole fraction, as in LET DT = 1/360";
inline constexpr const char* variable_help =
    "a function can remember: latch(on, off) holds a state, cumsum(x) a running total and ffill(x) the last value";

/// The candidate that a word misspells, or empty.
std::string nearest_keyword(std::string_view word, std::initializer_list<Symbol> candidates);

/// "did you mean ...?", if the word misspells a candidate.
Help suggest_keyword(std::string_view word, std::initializer_list<Symbol> candidates);

/// The same for words that are keywords only in one place.
Help suggest_word(std::string_view word, std::initializer_list<std::string_view> candidates);

/// Help for a habit from another language or a word processor. `rest` is the text from the offending token on.
Help explain_habit(const Token& token, std::string_view rest);

} // namespace rql::syntax
