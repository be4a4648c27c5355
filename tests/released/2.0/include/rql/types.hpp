// The types of the language, and the C++ types that hold their values.
#pragma once

#include <cstdint>
#include <numeric>
#include <string_view>
#include <type_traits>

#include <rql/abi/base.h>

namespace rql {

/// Ordered by promotion, so `std::max` gives the higher of two of these. That need not hold for a type added later.
enum class Type : RqlType {
  none = 0,
  byte = RQL_BYTE,
  integer = RQL_INTEGER,
  uint = RQL_UINT,
  rational = RQL_RATIONAL,
  float32 = RQL_FLOAT,
  float64 = RQL_DOUBLE,
  string = RQL_STRING,
};

constexpr bool is_whole(Type type) { return type >= Type::byte && type <= Type::uint; }
constexpr bool is_exact(Type type) { return type >= Type::byte && type <= Type::rational; }

/// The keyword for a type, as in "INTEGER".
constexpr std::string_view name_of(Type type) {
  switch (type) {
  case Type::byte: return "BYTE";
  case Type::integer: return "INTEGER";
  case Type::uint: return "UINT";
  case Type::rational: return "RATIONAL";
  case Type::float32: return "FLOAT";
  case Type::float64: return "DOUBLE";
  case Type::string: return "STRING";
  default: return "?";
  }
}

/// The static type of one slot. `length` is the width of a STRING, and 0 for a number.
struct Shape {
  Type type = Type::none;
  std::int64_t length = 0;

  /// The room that one value takes in a record.
  constexpr std::int64_t bytes() const {
    switch (type) {
    case Type::byte: return 1;
    case Type::rational:
    case Type::float64: return 8;
    case Type::string: return length;
    default: return 4;
    }
  }

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// The width of a STRING for which nothing else gives one.
inline constexpr std::int64_t default_string_length = 32;

/// A RATIONAL value. The denominator is positive; the terms need not be the lowest.
struct Rational {
  std::int32_t numerator = 0;
  std::int32_t denominator = 1;

  constexpr Rational reduced() const {
    const std::int64_t common = std::gcd(std::int64_t{numerator}, std::int64_t{denominator});
    return {static_cast<std::int32_t>(numerator / common), static_cast<std::int32_t>(denominator / common)};
  }

  friend constexpr bool operator==(Rational a, Rational b) {
    return std::int64_t{a.numerator} * b.denominator == std::int64_t{b.numerator} * a.denominator;
  }
};

/// The type whose values a C++ type holds, or none.
template <class T>
inline constexpr Type type_of = std::is_same_v<T, std::uint8_t>              ? Type::byte
                                : std::is_same_v<T, std::int32_t>            ? Type::integer
                                : std::is_same_v<T, std::uint32_t>           ? Type::uint
                                : std::is_same_v<T, Rational>                ? Type::rational
                                : std::is_same_v<T, float>                   ? Type::float32
                                : std::is_same_v<T, double>                  ? Type::float64
                                : std::is_convertible_v<T, std::string_view> ? Type::string
                                                                             : Type::none;

} // namespace rql
