#include "core/value/scalar.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstring>
#include <optional>
#include <stdexcept>

#include <rql/convert.hpp>

#include "core/value/floating_power.hpp"
#include "core/value/rational.hpp"
#include "core/value/typing.hpp"

namespace rql::value {
namespace {

template <class T>
Scalar or_null(const std::optional<T>& value) {
  return value ? Scalar(*value) : Scalar();
}

Scalar in_lowest_terms(std::optional<Rational> value) { return value ? Scalar(value->reduced()) : Scalar(); }

template <class To>
Scalar converted(const Scalar& value) {
  return std::visit(
      []<class From>(const From& from) -> Scalar {
        if constexpr (std::same_as<From, std::monostate>) {
          return {};
        } else if constexpr (std::same_as<From, To>) {
          return from;
        } else if constexpr (std::same_as<To, std::string>) {
          return to_text(from);
        } else if constexpr (std::same_as<To, Rational> && !std::integral<From>) {
          throw std::invalid_argument("only a whole number converts to RATIONAL");
        } else {
          return or_null(rql::convert<To>(from));
        }
      },
      value);
}

std::int64_t true_value(const Scalar& whole) {
  if (const auto* const byte = std::get_if<std::uint8_t>(&whole)) return *byte;
  if (const auto* const integer = std::get_if<std::int32_t>(&whole)) return *integer;
  return std::get<std::uint32_t>(whole);
}

Scalar narrowed(std::optional<std::int64_t> value, Type type) {
  if (!value) return {};
  return type == Type::uint ? or_null(rql::convert<std::uint32_t>(*value))
                            : or_null(rql::convert<std::int32_t>(*value));
}

std::optional<std::int64_t> product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) return std::nullopt;
  return result;
}

/// A negative exponent gives the reciprocal, truncated.
std::optional<std::int64_t> whole_power(std::int64_t base, std::int64_t exponent) {
  if (exponent == 0 || base == 1) return 1;
  if (base == -1) return exponent % 2 == 0 ? 1 : -1;
  if (base == 0 && exponent < 0) return std::nullopt;
  if (base == 0 || exponent < 0) return 0;
  std::optional<std::int64_t> result = base;
  while (result && --exponent > 0) result = product(*result, base);
  return result;
}

std::optional<std::int64_t> whole_arithmetic(Kind kind, std::int64_t a, std::int64_t b) {
  switch (kind) {
  case Kind::add: return a + b;
  case Kind::subtract: return a - b;
  case Kind::multiply: return product(a, b);
  case Kind::divide: return b == 0 ? std::nullopt : std::optional(a / b);
  default: return whole_power(a, b);
  }
}

/// The last convergent of the continued fraction that fits.
std::optional<Rational> approximate(double x) {
  constexpr int most_terms = 12;
  constexpr double negligible = 1e-6;
  std::optional<Rational> best;
  Rational last{1, 0};
  Rational before{0, 1};
  for (int terms = 0; terms < most_terms; ++terms) {
    const std::optional<std::int32_t> term = rql::convert<std::int32_t>(std::floor(x));
    if (!term) break;
    const auto numerator = rql::convert<std::int32_t>(std::int64_t{*term} * last.numerator + before.numerator);
    const auto denominator = rql::convert<std::int32_t>(std::int64_t{*term} * last.denominator + before.denominator);
    if (!numerator || !denominator) break;
    before = std::exchange(last, {*numerator, *denominator});
    best = last;
    if (x - *term < negligible) break;
    x = 1 / (x - *term);
  }
  return best;
}

std::optional<Rational> rational_power(Rational base, Rational exponent) {
  if (exponent.denominator != 1)
    return approximate(floating_power(*rql::convert<double>(base), *rql::convert<double>(exponent)));
  const std::int64_t times = std::abs(std::int64_t{exponent.numerator});
  const std::optional<std::int64_t> above = whole_power(base.numerator, times);
  const std::optional<std::int64_t> below = whole_power(base.denominator, times);
  // The terms share no factor, so one that has outgrown 32 bits cannot be reduced.
  if (!above || !below || *above < std::numeric_limits<std::int32_t>::min()) return std::nullopt;
  return exponent.numerator < 0 ? fitted(*below, *above) : fitted(*above, *below);
}

Scalar rational_arithmetic(Kind kind, Rational a, Rational b) {
  switch (kind) {
  case Kind::add: return in_lowest_terms(add(a, b));
  case Kind::subtract: return in_lowest_terms(subtract(a, b));
  case Kind::multiply: return in_lowest_terms(multiply(a, b));
  case Kind::divide: return in_lowest_terms(divide(a, b));
  default: return in_lowest_terms(rational_power(a.reduced(), b.reduced()));
  }
}

template <class T>
Scalar floating_arithmetic(Kind kind, T a, T b) {
  switch (kind) {
  case Kind::add: return a + b;
  case Kind::subtract: return a - b;
  case Kind::multiply: return a * b;
  case Kind::divide: return b == 0 ? Scalar() : Scalar(a / b);
  default: break;
  }
  const auto power = static_cast<T>(floating_power(double{a}, double{b}));
  return std::isfinite(power) ? Scalar(power) : Scalar();
}

Scalar arithmetic(Kind kind, const Scalar& left, const Scalar& right) {
  const Type type = std::max(type_of(left), type_of(right));
  if (is_whole(type)) return narrowed(whole_arithmetic(kind, true_value(left), true_value(right)), type);
  const Scalar a = convert(left, {type});
  const Scalar b = convert(right, {type});
  if (is_null(a) || is_null(b)) return {};
  switch (type) {
  case Type::rational: return rational_arithmetic(kind, std::get<Rational>(a), std::get<Rational>(b));
  case Type::float32: return floating_arithmetic(kind, std::get<float>(a), std::get<float>(b));
  case Type::float64: return floating_arithmetic(kind, std::get<double>(a), std::get<double>(b));
  default: return std::get<std::string>(a) + std::get<std::string>(b);
  }
}

/// Empty if an operand does not convert to the other's type.
std::optional<std::partial_ordering> order(const Scalar& left, const Scalar& right) {
  const Type type = std::max(type_of(left), type_of(right));
  if (is_whole(type)) return true_value(left) <=> true_value(right);
  const Scalar a = convert(left, {type});
  const Scalar b = convert(right, {type});
  if (is_null(a) || is_null(b)) return std::nullopt;
  switch (type) {
  case Type::rational:
    return cross(std::get<Rational>(a), std::get<Rational>(b)) <=> cross(std::get<Rational>(b), std::get<Rational>(a));
  case Type::float32: return std::get<float>(a) <=> std::get<float>(b);
  case Type::float64: return std::get<double>(a) <=> std::get<double>(b);
  default: return std::get<std::string>(a) <=> std::get<std::string>(b);
  }
}

bool satisfies(std::partial_ordering ordering, Kind comparison) {
  switch (comparison) {
  case Kind::equal: return std::is_eq(ordering);
  case Kind::not_equal: return std::is_neq(ordering);
  case Kind::less: return std::is_lt(ordering);
  case Kind::less_equal: return std::is_lteq(ordering);
  case Kind::greater: return std::is_gt(ordering);
  default: return std::is_gteq(ordering);
  }
}

Scalar truth(bool holds, Type operands) {
  return convert(std::int32_t{holds}, {operands == Type::string ? Type::integer : operands});
}

Scalar logic(Kind kind, const Scalar& a, const Scalar& b) {
  const Type type = std::max(type_of(a), type_of(b));
  const bool decisive = kind == Kind::logical_or;
  const auto decides = [&](const Scalar& side) { return !is_null(side) && is_true(side) == decisive; };
  if (decides(a) || decides(b)) return truth(decisive, type);
  return is_null(a) || is_null(b) ? Scalar() : truth(!decisive, type);
}

Scalar complemented(const Scalar& value) {
  if (const auto* const byte = std::get_if<std::uint8_t>(&value)) return static_cast<std::uint8_t>(~*byte);
  return ~std::get<std::uint32_t>(value);
}

Scalar negated(const Scalar& value) {
  switch (type_of(value)) {
  case Type::byte:
  case Type::uint: return is_true(value) ? Scalar() : value;
  case Type::integer: return narrowed(-true_value(value), Type::integer);
  case Type::rational: return in_lowest_terms(subtract({}, std::get<Rational>(value)));
  case Type::float32: return -std::get<float>(value);
  default: return -std::get<double>(value);
  }
}

template <class T>
Scalar loaded(const std::byte* slot) {
  T value{};
  std::memcpy(&value, slot, sizeof value);
  return value;
}

} // namespace

bool is_true(const Scalar& value) {
  return std::visit([]<class T>(const T& held) { return !(held == T{}); }, value);
}

Scalar convert(const Scalar& value, Shape shape) {
  switch (shape.type) {
  case Type::byte: return converted<std::uint8_t>(value);
  case Type::integer: return converted<std::int32_t>(value);
  case Type::uint: return converted<std::uint32_t>(value);
  case Type::rational: return converted<Rational>(value);
  case Type::float32: return converted<float>(value);
  case Type::float64: return converted<double>(value);
  case Type::string: return converted<std::string>(value);
  default: return {};
  }
}

Scalar apply(Kind kind, std::span<const Scalar> operands) {
  if (kind == Kind::logical_and || kind == Kind::logical_or) return logic(kind, operands[0], operands[1]);
  if (std::ranges::any_of(operands, is_null)) return {};
  if (kind == Kind::logical_not) return truth(!is_true(operands[0]), type_of(operands[0]));
  if (kind == Kind::negate) return negated(operands[0]);
  if (kind == Kind::complement) return complemented(operands[0]);
  if (is_arithmetic(kind)) return arithmetic(kind, operands[0], operands[1]);
  const std::optional<std::partial_ordering> ordering = order(operands[0], operands[1]);
  if (!ordering) return {};
  return truth(satisfies(*ordering, kind), std::max(type_of(operands[0]), type_of(operands[1])));
}

Scalar load(const std::byte* slot, Shape shape) {
  switch (shape.type) {
  case Type::byte: return loaded<std::uint8_t>(slot);
  case Type::integer: return loaded<std::int32_t>(slot);
  case Type::uint: return loaded<std::uint32_t>(slot);
  case Type::rational: return loaded<Rational>(slot);
  case Type::float32: return loaded<float>(slot);
  case Type::float64: return loaded<double>(slot);
  default: break;
  }
  const std::string_view padded(reinterpret_cast<const char*>(slot), shape.length);
  return std::string(padded.substr(0, padded.find('\0')));
}

} // namespace rql::value
