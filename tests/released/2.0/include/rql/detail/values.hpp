// The C++ types that attributes and options can have.
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>

#include <rql/detail/host.hpp>
#include <rql/format.hpp>
#include <rql/fraction.hpp>

namespace rql::detail {

template <class T>
concept HasHandle = requires(const T& node) { node.handle(); };

template <class T>
constexpr RqlValueType value_type() {
  if constexpr (std::integral<T> || std::is_enum_v<T>) return RQL_VALUE_INTEGER;
  if constexpr (std::floating_point<T>) return RQL_VALUE_REAL;
  if constexpr (std::same_as<T, Fraction>) return RQL_VALUE_FRACTION;
  if constexpr (HasHandle<T>) return RQL_VALUE_NODE;
  return RQL_VALUE_TEXT;
}

template <class T>
RqlValue encode(const T& value) {
  RqlValue encoded{value_type<T>(), {}};
  if constexpr (value_type<T>() == RQL_VALUE_INTEGER) {
    encoded.as.integer = static_cast<std::int64_t>(value);
  } else if constexpr (value_type<T>() == RQL_VALUE_REAL) {
    encoded.as.real = value;
  } else if constexpr (value_type<T>() == RQL_VALUE_FRACTION) {
    if (!value.is_small()) fail(format("the terms of the fraction {} do not fit 32 bits", value));
    encoded.as.fraction = {static_cast<std::int32_t>(value.numerator()),
                           static_cast<std::int32_t>(value.denominator())};
  } else if constexpr (value_type<T>() == RQL_VALUE_NODE) {
    encoded.as.node = value.handle();
  } else {
    encoded.as.text = to_abi(value);
  }
  return encoded;
}

/// Empty if the value is absent or of another type.
template <class T>
std::optional<T> decode(const RqlValue& value) {
  if (value.type != value_type<T>()) return std::nullopt;
  if constexpr (value_type<T>() == RQL_VALUE_INTEGER) {
    return static_cast<T>(value.as.integer);
  } else if constexpr (value_type<T>() == RQL_VALUE_REAL) {
    return static_cast<T>(value.as.real);
  } else if constexpr (value_type<T>() == RQL_VALUE_FRACTION) {
    return Fraction(value.as.fraction.numerator, value.as.fraction.denominator);
  } else if constexpr (value_type<T>() == RQL_VALUE_NODE) {
    return T(value.as.node);
  } else {
    return T(from_abi(value.as.text));
  }
}

constexpr std::string_view key_name(RqlKey key) {
  switch (key) {
#define RQL_KEY(NAME, name, number, role)                                                                              \
  case (number): return #name;
#include <rql/abi/keys.def>
#undef RQL_KEY
  default: return "of the plugin's own";
  }
}

} // namespace rql::detail
