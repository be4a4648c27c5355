#include "core/engine/selection/operators.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "core/base/diagnostic.hpp"
#include "core/engine/operations/scalars.hpp"
#include "core/value/rational.hpp"
#include "core/value/text.hpp"
#include "core/value/typing.hpp"

namespace rql::engine {
namespace {

constexpr Shape truth_shape{Type::byte};

template <class T>
std::optional<T> constant_as(const Graph& graph, View view) {
  const T* const held = std::get_if<T>(graph.value_of(view));
  return held == nullptr ? std::nullopt : std::optional(*held);
}

View zero(Graph& graph, Type type) {
  return graph.constant(type == Type::string ? std::string() : value::convert(std::int32_t{0}, {type}), {type});
}

View binary(Graph& graph, Kind kind, Shape shape, View a, View b) {
  return graph.derive(recipe::Apply{kind, graph.value_of(b) != nullptr}, shape, {a, b});
}

/// The type in which a kernel works. A DOUBLE holds every UINT, and every sum, product or quotient that fits one.
Type working_type(View a, View b) {
  const Type type = std::max({a.shape.type, b.shape.type, Type::integer});
  return type == Type::uint ? Type::float64 : type;
}

View compare(Graph& graph, Kind kind, View a, View b) {
  if (kind == Kind::greater || kind == Kind::greater_equal) {
    kind = kind == Kind::greater ? Kind::less : Kind::less_equal;
    std::swap(a, b);
  }
  const Type type = working_type(a, b);
  a = convert(graph, a, {type, a.shape.length});
  b = convert(graph, b, {type, b.shape.length});
  return binary(graph, kind, truth_shape, a, b);
}

View power(Graph& graph, Shape shape, View base, View exponent) {
  if (is_exact(shape.type)) return graph.blamed(binary(graph, Kind::power, shape, base, exponent));
  base = convert(graph, base, shape);
  return graph.blamed(binary(graph, Kind::power, shape, base, convert(graph, exponent, shape)));
}

View arithmetic(Graph& graph, Kind kind, Shape shape, View a, View b) {
  const Type type = working_type(a, b);
  a = convert(graph, a, {type, a.shape.length});
  b = convert(graph, b, {type, b.shape.length});
  if (type == Type::string) return binary(graph, kind, shape, a, b);

  if ((kind == Kind::add || kind == Kind::multiply) && graph.value_of(a) != nullptr) std::swap(a, b);
  // A product keeps a shared denominator, which a quotient would lose.
  if (const auto divisor = constant_as<Rational>(graph, b); divisor && kind == Kind::divide)
    if (const std::optional<Rational> reciprocal = value::divide({1, 1}, *divisor)) {
      kind = Kind::multiply;
      b = graph.constant(*reciprocal, shape);
    }
  const View result = convert(graph, binary(graph, kind, {type}, a, b), shape);
  return is_exact(shape.type) ? graph.blamed(result) : result;
}

View negate(Graph& graph, View operand) {
  const Shape shape = operand.shape;
  if (!is_exact(shape.type)) return arithmetic(graph, Kind::multiply, shape, operand, integer(graph, -1));
  return arithmetic(graph, Kind::subtract, shape, integer(graph, 0), operand);
}

View complement(Graph& graph, View operand) {
  const Shape shape = operand.shape;
  const View ones =
      shape.type == Type::uint ? graph.constant(std::numeric_limits<std::uint32_t>::max(), shape) : integer(graph, 255);
  return arithmetic(graph, Kind::subtract, shape, ones, operand);
}

/// Whether the column holds only 0 and 1 by construction.
bool is_test(const Column& column) {
  const auto* const operation = std::get_if<recipe::Apply>(&column.recipe);
  return operation != nullptr && !value::is_arithmetic(operation->kind);
}

} // namespace

std::optional<std::vector<value::Scalar>> constants(const Graph& graph, std::span<const View> views) {
  if (!std::ranges::all_of(views, [&](View view) { return graph.value_of(view) != nullptr; })) return std::nullopt;
  std::vector<value::Scalar> values;
  for (const View view : views) values.push_back(*graph.value_of(view));
  return values;
}

std::int64_t widest(std::span<const View> views) {
  return views.empty() ? 1 : std::ranges::max(views, {}, &View::width).width;
}

View convert(Graph& graph, View operand, Shape shape) {
  if (const value::Scalar* const held = graph.value_of(operand))
    return graph.constant(value::convert(*held, shape), shape, operand.width);
  if (operand.shape.type == Type::byte && shape.type == Type::rational)
    operand = convert(graph, operand, {Type::integer});
  const Type from = operand.shape.type;
  if (from == shape.type || (from == Type::integer && shape.type == Type::rational))
    return {operand.column, shape, operand.offset, operand.width};
  const View result = graph.derive(recipe::Convert{}, shape, {operand});
  return from == Type::uint && shape.type == Type::rational ? graph.blamed(result) : result;
}

View stored(Graph& graph, View operand, Shape shape) {
  const bool fits = operand.shape.type == Type::string && operand.shape.length <= shape.length;
  operand = convert(graph, operand, shape);
  if (shape.type != Type::string) return operand;
  if (const auto text = constant_as<std::string>(graph, operand))
    return graph.constant(std::string(value::stored_text(*text, shape.length)), shape, operand.width);
  // Any column with operands can make a text that is longer than its static width, or pass one on.
  const Column& column = graph[operand];
  const bool is_cut = column.is<recipe::Convert>() && column.operands[0].shape.type == Type::string;
  if (fits && (is_cut || column.operands.empty())) return operand;
  return graph.value_of(operand) != nullptr ? operand : graph.derive(recipe::Convert{}, shape, {operand});
}

View truth(Graph& graph, View operand) {
  for (View inner = operand; inner.shape.type != Type::string;) {
    const Column& column = graph[inner];
    if (is_test(column)) return inner;
    if (!column.is<recipe::Convert>()) break;
    inner = column.operands[0].shifted(inner.offset);
  }
  return compare(graph, Kind::not_equal, operand, zero(graph, operand.shape.type));
}

View apply(Graph& graph, Kind kind, std::span<const View> operands) {
  const View a = operands.front();
  const View b = operands.back();
  const Shape shapes[] = {a.shape, b.shape};
  const value::Typing typing = value::operator_shape(kind, std::span(shapes, operands.size()));
  if (!typing) throw Error(Fault::plan, typing.refusal);
  const Shape shape = typing.shape;

  if (const auto values = constants(graph, operands)) {
    const value::Scalar result = value::convert(value::apply(kind, *values), shape);
    if (is_overflow(kind, *values, result)) graph.note_overflow();
    return graph.constant(result, shape, widest(operands));
  }
  if (value::is_comparison(kind)) return convert(graph, compare(graph, kind, a, b), shape);
  switch (kind) {
  case Kind::logical_not: return convert(graph, compare(graph, Kind::equal, a, zero(graph, a.shape.type)), shape);
  case Kind::logical_and:
  case Kind::logical_or: {
    const View left = truth(graph, a);
    return convert(graph, binary(graph, kind, truth_shape, left, truth(graph, b)), shape);
  }
  case Kind::negate: return negate(graph, a);
  case Kind::complement: return complement(graph, a);
  case Kind::power: return power(graph, shape, a, b);
  default: return arithmetic(graph, kind, shape, a, b);
  }
}

} // namespace rql::engine
