// What the author of a syntax error probably meant.
#pragma once

#include <initializer_list>
#include <string_view>

#include "core/syntax/messages.hpp"
#include "core/syntax/token.hpp"

namespace rql::syntax {

/// The candidate that a word misspells, or empty.
std::string nearest_keyword(std::string_view word, std::initializer_list<Symbol> candidates);

/// "did you mean ...?", if the word misspells a candidate.
Help suggest_keyword(std::string_view word, std::initializer_list<Symbol> candidates);

/// Help for a habit from another language or a word processor. `rest` is the text from the offending token on.
Help explain_habit(const Token& token, std::string_view rest);

} // namespace rql::syntax
