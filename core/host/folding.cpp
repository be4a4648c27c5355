#include "core/host/folding.hpp"

#include <algorithm>

#include "core/host/constants.hpp"
#include "core/host/kernel.hpp"
#include "core/host/shapes.hpp"
#include "core/plan/streams.hpp"

namespace rql::host {
namespace {

using plan::NodeId;
using value::Scalar;

/// A value as the only row of a column. `text` gives a STRING its place.
RqlColumn column_of(const Scalar& value, RqlText& text) {
  static constexpr std::uint8_t null_row = 0;
  static constexpr RqlText readable{"", 0};
  if (value::is_null(value)) return {&readable, &null_row, nullptr, 1};
  if (const auto* const ratio = std::get_if<Rational>(&value))
    return {&ratio->numerator, nullptr, nullptr, ratio->denominator};
  if (const auto* const string = std::get_if<std::string>(&value))
    return {&(text = {string->data(), string->size()}), nullptr, nullptr, 1};
  return {std::visit([](const auto& number) -> const void* { return &number; }, value), nullptr, nullptr, 1};
}

} // namespace

Scalar call_once(const Function& function, const RqlOverload& overload, std::vector<Scalar> arguments) {
  std::vector<RqlText> texts(arguments.size());
  std::vector<RqlColumn> columns(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = value::convert(arguments[i], {Type{overload.parameters[i]}});
    columns[i] = column_of(arguments[i], texts[i]);
  }
  union {
    RqlText text;
    Rational ratio;
  } result{};
  std::uint8_t valid = 1;
  std::int32_t denominator = 1;
  Kernel kernel(function, overload);
  if (kernel.call(1, columns, {&result, &valid, &denominator}) && valid == 0) return {};
  if (overload.result == RQL_STRING) return std::string(result.text.data, result.text.size);
  if (overload.result == RQL_RATIONAL) return Rational{result.ratio.numerator, denominator}.reduced();
  return value::load(reinterpret_cast<const std::byte*>(&result), {Type{overload.result}});
}

NodeId fold_constants(plan::Plan& plan, plan::Layouts& layouts, const Functions& functions, NodeId node) {
  const Kind kind = plan.kind(node);
  const bool is_operator = value::is_binary_operator(kind) || value::is_unary_operator(kind);
  const auto is_value = [&](NodeId each) { return plan.kind(each) == Kind::constant && plan.has(each, Key::value); };
  if (kind != Kind::call && kind != Kind::convert && !is_operator) return NodeId::none;
  if (!std::ranges::all_of(plan.operands(node), is_value)) return NodeId::none;

  std::vector<Shape> shapes;
  std::vector<Scalar> operands;
  for (const NodeId constant : plan.operands(node)) {
    shapes.push_back(plan::shape(plan, constant));
    operands.push_back(constant_value(plan, constant));
  }
  const Shape shape = result_shape(plan, layouts, functions, node, shapes).shape;
  if (shape.type == Type::none) return NodeId::none;
  if (kind == Kind::convert)
    return shape.type == Type::string ? NodeId::none
                                      : make_constant(plan, value::convert(operands[0], shape), plan.location(node));
  if (is_operator) return make_constant(plan, value::convert(value::apply(kind, operands), shape), plan.location(node));

  const Function& function = *functions.find(plan::name(plan, node));
  if (function.has_life_cycle || function.results > 1) return NodeId::none;
  try {
    const RqlOverload& overload = *resolve(function, shapes, plan.integer(node, Key::length)).overload;
    return make_constant(plan, call_once(function, overload, std::move(operands)), plan.location(node));
  } catch (const Error&) {
    // The run will report the failure. Refusing here would let an optimisation decide which plans compile.
    return NodeId::none;
  }
}

} // namespace rql::host
