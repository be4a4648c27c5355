#include "apps/rql/seconds.hpp"

#include <algorithm>
#include <utility>

namespace rql::cli {
namespace {

/// Few enough that no later product with an interval or a unit passes 128 bits.
constexpr std::size_t most_digits = 19;

constexpr std::pair<std::string_view, Fraction> units[] = {
    {"", 1}, {"us", {1, 1'000'000}}, {"ms", {1, 1000}}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86'400}};

std::optional<Fraction> parse_number(std::string_view text) {
  Fraction::Term numerator = 0;
  Fraction::Term denominator = 1;
  const std::size_t mark = text.find_first_of("./");
  const bool marked = mark != std::string_view::npos;
  if (text.size() == std::size_t{marked} || text.size() - marked > most_digits) return std::nullopt;
  const bool ratio = marked && text[mark] == '/';
  if (ratio) denominator = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == mark) continue;
    if (text[i] < '0' || text[i] > '9') return std::nullopt;
    Fraction::Term& term = ratio && i > mark ? denominator : numerator;
    term = term * 10 + (text[i] - '0');
    if (!ratio && i > mark) denominator *= 10;
  }
  if (denominator == 0 || (ratio && mark == 0)) return std::nullopt;
  return Fraction(numerator, denominator);
}

} // namespace

std::optional<Fraction> parse_seconds(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789./"), text.size());
  const std::optional<Fraction> number = parse_number(text.substr(0, end));
  for (const auto& [name, seconds] : units)
    if (number && text.substr(end) == name) return *number * seconds;
  return std::nullopt;
}

} // namespace rql::cli
