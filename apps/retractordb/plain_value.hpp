// Values as RetractorDB's tools show them.
#pragma once

#include <string>
#include <type_traits>

#include <fmt/core.h>

#include "core/value/scalar.hpp"

namespace rql::retractordb {

/// A decimal integer, a real as "%g", "n/d", a string as it is, or "null".
inline std::string plain_text(const value::Scalar& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "null";
        } else if constexpr (std::is_same_v<T, Rational>) {
          return fmt::format("{}/{}", held.numerator, held.denominator);
        } else if constexpr (std::is_floating_point_v<T>) {
          return fmt::format("{:g}", static_cast<double>(held));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

} // namespace rql::retractordb
