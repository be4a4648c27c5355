#include "tests/properties/naive_value.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <utility>

#include <fmt/core.h>
#include <sleef.h>

namespace rql::naive {
namespace {

constexpr Wide int_most = 2147483647;

Value null(Type type) { return {{type}}; }
Wide magnitude(Wide number) { return number < 0 ? -number : number; }
Wide gcd(Wide a, Wide b) { return b == 0 ? magnitude(a) : gcd(b, a % b); }
std::string digits(Wide number) { return std::to_string(static_cast<std::int64_t>(number)); }
Value finite(const Value& value) { return std::isfinite(value.real) ? value : null(value.type()); }
Value truth(Type type, bool holds) { return convert(exact(Type::integer, holds), std::min(type, Type::float64)); }

std::string as_text(const Value& value) {
  if (value.type() == Type::string) return value.text;
  if (value.type() == Type::rational) return digits(value.numerator) + "/" + digits(value.denominator);
  if (is_whole(value.type())) return digits(value.numerator);
  return std::isnan(value.real) ? "nan" : fmt::format("{:f}", value.real);
}

/// The length of the longest text that a value of its shape can have.
std::int64_t room_for(const Value& value) {
  if (value.type() == Type::string) return value.shape.length;
  const Type type = value.type();
  return std::ssize(as_text(type == Type::byte      ? exact(type, 255)
                            : type == Type::uint    ? exact(type, 2 * int_most + 1)
                            : type == Type::integer ? exact(type, -int_most - 1)
                            : is_exact(type)        ? exact(type, -int_most - 1, int_most)
                                                    : floating(type, type == Type::float32 ? -3e38 : -1e308)));
}

Value parse(const std::string& whole_text, Type type) {
  // The C library would read "0x1" as hexadecimal.
  const std::string text = whole_text.substr(0, whole_text.find('x'));
  const std::size_t first = text.starts_with('-') ? 1 : 0;
  if (text.size() == first || text[first] == '+' || text[first] == ' ') return null(type);
  char* end = nullptr;
  errno = 0;
  const Value value = is_whole(type) ? exact(type, std::strtoll(text.c_str(), &end, 10))
                                     : floating(type, std::strtod(text.c_str(), &end));
  return end == text.c_str() || errno == ERANGE ? null(type) : value;
}

Value approximate(double x) {
  Value best = null(Type::rational);
  Wide terms[2][2] = {{0, 1}, {1, 0}};
  for (int step = 0; step < 12 && std::abs(x) < 1e18; ++step) {
    const double whole = std::floor(x);
    for (auto& [older, newer] : terms) older = std::exchange(newer, static_cast<Wide>(whole) * newer + older);
    const Value convergent = exact(Type::rational, terms[0][1], terms[1][1]);
    if (convergent.null) break;
    best = convergent;
    if (x - whole < 1e-6) break;
    x = 1 / (x - whole);
  }
  return best;
}

Value power(Type type, const Value& a, const Value& b) {
  if (!is_exact(type) || b.denominator != 1) {
    const double result = Sleef_cinz_powd1_u10purec(convert(a, Type::float64).real, convert(b, Type::float64).real);
    return is_exact(type) ? approximate(result) : finite(floating(type, result));
  }
  // Only 0, 1 and -1 survive more factors than these, and for them the parity decides.
  const Wide factors = std::min(magnitude(b.numerator), 64 + magnitude(b.numerator) % 2);
  Wide numerator = 1;
  Wide denominator = 1;
  for (Wide i = 0; i < factors && std::max(magnitude(numerator), denominator) < Wide{1} << 64; ++i) {
    numerator *= a.numerator;
    denominator *= a.denominator;
  }
  return b.numerator < 0 ? exact(type, denominator, numerator) : exact(type, numerator, denominator);
}

Value arithmetic(char sign, Type type, const Value& a, const Value& b) {
  if (sign == '^') return power(type, a, b);
  if (!is_exact(type)) {
    if (sign == '/') return b.real == 0 ? null(type) : floating(type, a.real / b.real);
    return floating(type, sign == '+' ? a.real + b.real : sign == '-' ? a.real - b.real : a.real * b.real);
  }
  const Wide left = a.numerator * b.denominator;
  const Wide right = b.numerator * a.denominator;
  if (sign == '/') return exact(type, left, right);
  return exact(type,
               sign == '+'   ? left + right
               : sign == '-' ? left - right
                             : a.numerator * b.numerator,
               a.denominator * b.denominator);
}

std::partial_ordering order(const Value& a, const Value& b) {
  if (a.type() == Type::string) return a.text <=> b.text;
  if (!is_exact(a.type())) return a.real <=> b.real;
  return a.numerator * b.denominator <=> b.numerator * a.denominator;
}

/// A test is 1 or 0 in the higher of its operands' types, or as an INTEGER if that is text.
Type type_of_test(const Value& a, const Value& b) {
  const Type type = std::max(a.type(), b.type());
  return type == Type::string ? Type::integer : type;
}

Value logic(bool deciding, const Value& a, const Value& b) {
  const Type type = type_of_test(a, b);
  if ((!a.null && is_true(a) == deciding) || (!b.null && is_true(b) == deciding)) return truth(type, deciding);
  return a.null || b.null ? null(type) : truth(type, !deciding);
}

Value rounded(const std::string& name, const Value& x) {
  if (!is_exact(x.type()))
    return floating(x.type(), name == "Floor"   ? std::floor(x.real)
                              : name == "Ceil"  ? std::ceil(x.real)
                              : name == "round" ? std::round(x.real)
                                                : std::trunc(x.real));
  const Wide rest = x.numerator % x.denominator;
  const bool away = name == "round" ? 2 * magnitude(rest) >= x.denominator
                                    : (name == "Floor" && rest < 0) || (name == "Ceil" && rest > 0);
  return exact(x.type(), x.numerator / x.denominator + (away ? (rest < 0 ? -1 : 1) : 0));
}

} // namespace

Value exact(Type type, Wide numerator, Wide denominator) {
  if (denominator == 0) return null(type);
  const Wide common = is_whole(type) ? denominator : gcd(numerator, denominator) * (denominator < 0 ? -1 : 1);
  const Value value{{type}, false, numerator / common, denominator / common};
  const Wide least = type == Type::byte || type == Type::uint ? 0 : -int_most - 1;
  const Wide most = type == Type::byte ? 255 : type == Type::uint ? 2 * int_most + 1 : int_most;
  return value.numerator >= least && value.numerator <= most && value.denominator <= int_most ? value : null(type);
}

// Rounding the DOUBLE result of one operation on FLOATs gives the FLOAT result, since DOUBLE is over twice as precise.
Value floating(Type type, double real) {
  return {.shape = {type}, .null = false, .real = type == Type::float32 ? static_cast<float>(real) : real};
}

Value text(std::string text, std::int64_t width) {
  return {.shape = {Type::string, width}, .null = false, .text = std::move(text)};
}

Value convert(const Value& value, Type type) {
  if (value.type() == type) return value;
  if (value.null) return null(type);
  if (type == Type::string) return text(as_text(value), 0);
  if (value.type() == Type::string) return parse(value.text, type);
  if (is_exact(value.type())) {
    if (is_exact(type)) return exact(type, value.numerator, value.denominator);
    const auto term = [type](Wide whole) { return floating(type, static_cast<double>(whole)).real; };
    return floating(type, term(value.numerator) / term(value.denominator));
  }
  if (!is_exact(type)) return floating(type, value.real);
  return std::abs(value.real) < 1e18 ? exact(type, static_cast<Wide>(value.real)) : null(type);
}

Value stored(const Value& value, Shape shape) {
  Value result = convert(value, shape.type);
  result.shape = shape;
  result.text = result.text.substr(0, shape.length);
  return result;
}

std::string stored_bytes(const Value& value) {
  const auto raw = [&](auto number) { return std::string(reinterpret_cast<char*>(&number), value.shape.bytes()); };
  if (value.type() == Type::string) return value.text + std::string(value.shape.length - value.text.size(), '\0');
  if (is_exact(value.type())) return raw(value.denominator << 32 | (value.numerator & 0xFFFFFFFF));
  return value.type() == Type::float32 ? raw(static_cast<float>(value.real)) : raw(value.real);
}

bool is_true(const Value& value) { return value.numerator != 0 || value.real != 0 || !value.text.empty(); }

Value unary(const std::string& name, const Value& operand) {
  const Type type = name == "NOT" && operand.type() == Type::string ? Type::integer : operand.type();
  if (operand.null) return null(type);
  if (name == "NOT") return truth(type, !is_true(operand));
  if (name == "~") return exact(type, (type == Type::byte ? 255 : 2 * int_most + 1) - operand.numerator);
  return is_exact(type) ? exact(type, -operand.numerator, operand.denominator) : floating(type, -operand.real);
}

Value binary(const std::string& name, const Value& a, const Value& b) {
  if (name == "AND" || name == "OR") return logic(name == "OR", a, b);
  const Type type = std::max(a.type(), b.type());
  const Value left = is_whole(type) ? a : convert(a, type);
  const Value right = is_whole(type) ? b : convert(b, type);
  const bool missing = left.null || right.null;

  if (name.find_first_of("<=>") != std::string::npos) {
    const std::partial_ordering found = order(left, right);
    const bool holds = name == "!=" ? found != 0
                                    : (found < 0 && name[0] == '<') || (found > 0 && name[0] == '>') ||
                                          (found == 0 && name.back() == '=');
    return missing ? null(type_of_test(a, b)) : truth(type_of_test(a, b), holds);
  }
  if (type == Type::string) {
    const std::int64_t width = room_for(a) + room_for(b);
    return missing ? Value{{type, width}} : text(left.text + right.text, width);
  }
  const Type result = std::max(type, Type::integer);
  return missing ? null(result) : arithmetic(name[0], result, left, right);
}

Value call(const std::string& name, const Value& argument) {
  static const std::map<std::string, Type> conversions{
      {"to_integer", Type::integer}, {"to_float", Type::float32}, {"to_double", Type::float64}};
  static const std::map<std::string, double (*)(double)> through_double{
      {"Sqrt", sqrt},
      {"tan", [](double x) { return Sleef_cinz_tand1_u10purec(x); }},
      {"log", [](double x) { return Sleef_cinz_logd1_u10purec(x); }},
      {"log2", [](double x) { return Sleef_cinz_log2d1_u10purec(x); }},
      {"sin", [](double x) { return Sleef_cinz_sind1_u10purec(x); }},
      {"cos", [](double x) { return Sleef_cinz_cosd1_u10purec(x); }},
      {"exp", [](double x) { return Sleef_cinz_expd1_u10purec(x); }}};

  if (conversions.contains(name)) return convert(argument, conversions.at(name));
  if (name == "isnull") return truth(Type::integer, argument.null);
  if (name == "null2zero") {
    Value value = argument.null ? convert(exact(Type::integer, 0), argument.type()) : argument;
    value.shape = argument.shape;
    return value;
  }
  if (through_double.contains(name)) {
    const Value real = convert(argument, Type::float64);
    const Value result = real.null ? real : floating(Type::float64, through_double.at(name)(real.real));
    return name == "sin" || name == "cos" || name == "exp" ? finite(result) : convert(result, argument.type());
  }
  if (name == "Length" || name.starts_with("Is")) {
    if (argument.null) return null(Type::integer);
    return exact(Type::integer, name == "Length" ? argument.text.size() : is_true(argument) == (name == "IsNonZero"));
  }
  if (argument.null) return argument;
  if (name != "Abs") return rounded(name, argument);
  return is_exact(argument.type()) ? exact(argument.type(), magnitude(argument.numerator), argument.denominator)
                                   : floating(argument.type(), std::abs(argument.real));
}

Value aggregate(const std::string& name, const std::vector<Value>& values, bool starts_from_zero) {
  const Type type = std::max(std::ranges::max(values, {}, &Value::type).type(), Type::rational);
  const bool sums = name == "SUMC" || name == "AVG";
  Value result = sums && starts_from_zero ? truth(type, false) : null(type);
  int count = 0;
  for (const Value& each : values) {
    if (each.null) continue;
    Value value = convert(each, type);
    if (value.null) return value;
    ++count;
    if (sums && !result.null) {
      result = binary("+", result, value);
      if (result.null) return result;
    } else if (result.null || is_true(binary(name == "MIN" ? "<" : ">", value, result))) {
      result = value;
    }
  }
  if (count == 0) return null(type);
  return name == "AVG" ? binary("/", result, exact(Type::integer, count)) : result;
}

std::string describe(const Value& value) {
  const bool in_bits = !is_exact(value.type()) && value.type() != Type::string && !std::isnan(value.real);
  return fmt::format("{} {}", name_of(value.type()),
                     value.null ? "NULL"
                     : in_bits  ? fmt::format("{:a}", value.real)
                                : "'" + as_text(value) + "'");
}

} // namespace rql::naive
