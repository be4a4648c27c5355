// The words and signs of the language.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <rql/fraction.hpp>
#include <rql/types.hpp>
#include <rql/vocabulary.hpp>

#include "core/base/source_text.hpp"

namespace rql::syntax {

// clang-format off
enum class Symbol : std::uint8_t {
  end, name, integer, decimal, duration, constant, string,
  // Text that is no token. The parser reports it, once it knows what it wanted there.
  stray, unclosed_string, unclosed_comment,

  comma, semicolon, colon, dot, open, close, open_bracket, close_bracket, dollar, underscore,
  plus, minus, star, slash, caret, tilde, hash, ampersand, percent, at,
  equal, not_equal, less, less_equal, greater, greater_equal,

  // Keywords.
  select, stream, from, declare, file, retention, storage, rotation, substrat, rule, on, when, do_, dump, to, system,
  disposable, oneshot, hold, volatile_, persistent, default_, and_, or_, not_, min, max, avg, sumc,
  memory, direct, posix, posixshd, generic, device, textsource,

  // Types.
  byte_type, char_type, integer_type, uint_type, float_type, double_type, string_type,
};
// clang-format on

struct Token {
  Symbol symbol = Symbol::end;
  /// Whether a line break that no backslash joins lies before it.
  bool starts_line = false;
  Location location;
  /// A `#` line that was dropped directly below the token before this one.
  Location dropped_line;
  /// A line before this token that a `//` comment took in, by ending in a backslash.
  Location swallowed_line;
};

constexpr bool is_reserved(Symbol symbol) { return symbol >= Symbol::select; }
constexpr bool is_comparison(Symbol symbol) { return symbol >= Symbol::equal && symbol <= Symbol::greater_equal; }

/// The keyword or type that a word spells, or else Symbol::name.
Symbol classify(std::string_view word);

/// A keyword or a type in upper case.
std::string_view spelling_of(Symbol reserved);

std::optional<Aggregate> aggregate_of(Symbol symbol);
std::optional<Type> type_named_by(Symbol symbol);
/// The seconds in one of the units that a duration may end in.
std::optional<Fraction> unit_of_time(std::string_view word);

bool equal_ignoring_case(std::string_view a, std::string_view b);

constexpr std::uint32_t end_of(Location location) { return location.offset + location.size; }
constexpr Location spanning(Location first, Location last) { return {first.offset, end_of(last) - first.offset}; }

} // namespace rql::syntax
