// Calling a function on columns written out as lists.
#pragma once

#include <optional>

#include <doctest/doctest.h>
#include <rql/convert.hpp>

#include "core/base/diagnostic.hpp"
#include "core/host/kernel.hpp"

namespace rql::test {

inline constexpr std::nullopt_t null = std::nullopt;

const host::Functions& bundled();
/// Those that the tests define.
const host::Functions& own();

/// An argument of any type, in the form that kernels take.
struct Argument {
  Shape shape;
  std::vector<char> values;
  std::vector<std::int32_t> denominators;
  std::vector<std::uint8_t> valid;

  void add(const auto& value) {
    const auto* const bytes = reinterpret_cast<const char*>(&value);
    values.insert(values.end(), bytes, bytes + sizeof value);
  }
};

template <class T>
Argument column(const std::vector<std::optional<T>>& rows) {
  Argument argument{{type_of<T>, type_of<T> == Type::string ? 8 : 0}, {}, {}, {}};
  for (const std::optional<T>& row : rows) {
    const T value = row.value_or(T{});
    if constexpr (std::same_as<T, Rational>) {
      argument.add(value.numerator);
      argument.denominators.push_back(value.denominator);
    } else if constexpr (std::same_as<T, std::string_view>) {
      argument.add(RqlText{value.data(), value.size()});
    } else {
      argument.add(value);
    }
    argument.valid.push_back(row.has_value());
  }
  return argument;
}

/// The result's type and values, as in "INTEGER: 1 NULL", or the reason for a refusal or a failure. The arguments must
/// have the types of an overload.
std::string call(const host::Functions& functions, std::string_view name, const std::vector<Argument>& arguments);

/// The chosen overload and the result, as in "(DOUBLE) DOUBLE", or the reason for a refusal.
std::string choice(const host::Functions& functions, std::string_view name, const std::vector<Shape>& arguments,
                   std::int64_t width = 0);

} // namespace rql::test
