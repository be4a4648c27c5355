#include "core/syntax/token.hpp"

#include <algorithm>
#include <array>

#include <rql/detail/identifiers.hpp>

namespace rql::syntax {
namespace {

constexpr auto first_reserved = static_cast<std::size_t>(Symbol::select);

// clang-format off
constexpr auto reserved_words = std::to_array<std::string_view>({
  "SELECT", "STREAM", "FROM", "DECLARE", "FILE", "RETENTION", "STORAGE", "ROTATION", "SUBSTRAT", "RULE", "ON", "WHEN",
  "DO", "DUMP", "TO", "SYSTEM", "DISPOSABLE", "ONESHOT", "HOLD", "VOLATILE", "PERSISTENT", "DEFAULT", "AND", "OR",
  "NOT", "MIN", "MAX", "AVG", "SUMC", "MEMORY", "DIRECT", "POSIX", "POSIXSHD", "GENERIC", "DEVICE", "TEXTSOURCE",
  "BYTE", "CHAR", "INTEGER", "UINT", "FLOAT", "DOUBLE", "STRING",
});
// clang-format on
static_assert(first_reserved + reserved_words.size() - 1 == static_cast<std::size_t>(Symbol::string_type));

bool is_lower_case(std::string_view word) {
  return std::ranges::all_of(word, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

} // namespace

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, detail::lower_letter, detail::lower_letter);
}

Symbol classify(std::string_view word) {
  // No reserved word ends in a digit, as most generated names do.
  if (word.back() <= '9') return Symbol::name;
  for (std::size_t i = 0; i < reserved_words.size(); ++i) {
    if (!equal_ignoring_case(word, reserved_words[i])) continue;
    const auto symbol = static_cast<Symbol>(first_reserved + i);
    if (word == reserved_words[i]) return symbol;
    const bool is_capitalised = word.front() == reserved_words[i].front() && is_lower_case(word.substr(1));
    return (symbol >= Symbol::byte_type ? is_capitalised : is_lower_case(word)) ? symbol : Symbol::name;
  }
  return Symbol::name;
}

std::string_view spelling_of(Symbol reserved) {
  return reserved_words[static_cast<std::size_t>(reserved) - first_reserved];
}

std::optional<Aggregate> aggregate_of(Symbol symbol) {
  switch (symbol) {
  case Symbol::min: return Aggregate::min;
  case Symbol::max: return Aggregate::max;
  case Symbol::avg: return Aggregate::avg;
  case Symbol::sumc: return Aggregate::sum;
  default: return std::nullopt;
  }
}

std::optional<Fraction> unit_of_time(std::string_view word) {
  if (word == "us") return Fraction(1, 1'000'000);
  if (word == "ms") return Fraction(1, 1000);
  if (word == "s") return Fraction(1);
  if (word == "min") return Fraction(60);
  if (word == "h") return Fraction(3600);
  if (word == "d") return Fraction(86'400);
  return std::nullopt;
}

std::optional<Type> type_named_by(Symbol symbol) {
  switch (symbol) {
  case Symbol::byte_type:
  case Symbol::char_type: return Type::byte;
  case Symbol::integer_type: return Type::integer;
  case Symbol::uint_type: return Type::uint;
  case Symbol::float_type: return Type::float32;
  case Symbol::double_type: return Type::float64;
  case Symbol::string_type: return Type::string;
  default: return std::nullopt;
  }
}

} // namespace rql::syntax
