#include "core/plan/value_text.hpp"

#include <fmt/core.h>

namespace rql::plan {

std::string value_text(const Value& value) {
  if (const auto* const whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* const real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  if (const auto* const text = std::get_if<std::string_view>(&value)) return fmt::format("'{}'", *text);
  if (const auto* const exact = std::get_if<Fraction>(&value))
    return exact->denominator() == 1 ? Fraction::digits(exact->numerator()) : exact->to_string();
  return "...";
}

} // namespace rql::plan
