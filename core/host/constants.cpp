#include "core/host/constants.hpp"

#include <stdexcept>
#include <utility>

namespace rql::host {
namespace {

template <class Whole>
value::Scalar narrowed(std::int64_t whole) {
  return std::in_range<Whole>(whole) ? value::Scalar(static_cast<Whole>(whole)) : value::Scalar();
}

/// NULL if the attribute does not suit the type.
value::Scalar as_scalar(Type type, const plan::Value& held) {
  if (const auto* const whole = std::get_if<std::int64_t>(&held)) {
    if (type == Type::byte) return narrowed<std::uint8_t>(*whole);
    if (type == Type::integer) return narrowed<std::int32_t>(*whole);
    if (type == Type::uint) return narrowed<std::uint32_t>(*whole);
  } else if (const auto* const real = std::get_if<double>(&held)) {
    if (type == Type::float32) return static_cast<float>(*real);
    if (type == Type::float64) return *real;
  } else if (const auto* const ratio = std::get_if<Fraction>(&held); ratio != nullptr && type == Type::rational) {
    return Rational{static_cast<std::int32_t>(ratio->numerator()), static_cast<std::int32_t>(ratio->denominator())};
  } else if (const auto* const text = std::get_if<std::string_view>(&held); text != nullptr && type == Type::string) {
    return std::string(*text);
  }
  return {};
}

struct AsAttribute {
  plan::Value operator()(std::monostate) const { return {}; }
  plan::Value operator()(std::integral auto whole) const { return std::int64_t{whole}; }
  plan::Value operator()(std::floating_point auto real) const { return double{real}; }
  plan::Value operator()(Rational ratio) const { return Fraction(ratio.numerator, ratio.denominator); }
  plan::Value operator()(const std::string& text) const { return std::string_view(text); }
};

} // namespace

value::Scalar constant_value(const plan::Plan& plan, plan::NodeId constant) {
  value::Scalar value = as_scalar(static_cast<Type>(plan.integer(constant, Key::type)), plan.get(constant, Key::value));
  if (value::is_null(value)) throw std::invalid_argument("a constant's value is not one of its type");
  return value;
}

plan::NodeId make_constant(plan::Plan& plan, const value::Scalar& value, Location location) {
  if (value::is_null(value)) return plan::NodeId::none;
  const plan::NodeId constant = plan.create(Kind::constant, location);
  plan.set(constant, Key::type, static_cast<std::int64_t>(value::type_of(value)));
  plan.set(constant, Key::value, std::visit(AsAttribute{}, value));
  return constant;
}

} // namespace rql::host
